# libcollide-client. Programs in this tree link the archive; deploy/build.mk packages the library.
CLIENT_OBJECTS := $(call objects,$(wildcard clients/c/*.c))
CLIENT_LIBS = $(shell pkg-config --libs libzmq jansson) $(CODEC_LIBS)

$(BUILD)/libcollide-client.a: $(CLIENT_OBJECTS) $(CODEC_OBJECTS) $(PROTO_OBJECTS)
	@echo "ar $@"
	@rm -f $@ && $(AR) rcs $@ $^
