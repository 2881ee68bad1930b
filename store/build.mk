STORE_SOURCES := $(wildcard store/*.c store/format/*.c)
STORE_OBJECTS := $(call objects,$(STORE_SOURCES))
STORE_LIBS = $(shell pkg-config --libs sqlite3 libzstd libxxhash)
