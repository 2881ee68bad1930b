STORE_SOURCES := $(wildcard store/sqlite/*.c store/format/*.c)
STORE_OBJECTS := $(call objects,$(STORE_SOURCES))
STORE_LIBS = $(shell pkg-config --libs sqlite3 libzstd libxxhash)
# What reading a borrowed connection takes, of the files that call SQLite.
STORE_READER_SOURCES := $(addprefix store/sqlite/,claims.c branches.c connect.c db.c frames.c index.c lookup.c \
	reader.c schema.c stamp.c)
