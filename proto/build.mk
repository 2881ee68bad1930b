# The plain vocabulary needs only the C library. Its msgpack form is in proto/codec/.
PROTO_OBJECTS := $(call objects,$(wildcard proto/base/*.c proto/model/*.c))
CODEC_OBJECTS := $(call objects,$(wildcard proto/codec/*.c))

# pkg-config's name for it changed at version 6.
MSGPACK = $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
CODEC_LIBS = $(shell pkg-config --libs $(MSGPACK)) -lm
