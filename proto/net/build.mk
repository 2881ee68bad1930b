# What the daemon and the viewer share as servers.
NET_OBJECTS := $(call objects,$(wildcard proto/net/*.c))
NET_LIBS = $(shell pkg-config --libs libmicrohttpd)
