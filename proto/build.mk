# The plain vocabulary needs only the C library. Its msgpack form is in proto/codec/.
PROTO_SOURCES := $(wildcard proto/base/*.c proto/model/*.c)
PROTO_OBJECTS := $(call objects,$(PROTO_SOURCES))
FILES_OBJECTS := $(call objects,$(wildcard proto/files/*.c))
CODEC_OBJECTS := $(call objects,$(wildcard proto/codec/*.c))

# pkg-config's name for it changed at version 6.
MSGPACK = $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
CODEC_LIBS = $(shell pkg-config --libs $(MSGPACK)) -lm
