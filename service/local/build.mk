# The core behind the protocol, which the Python and C# packages load. It shows only its own functions,
# so that a program can link libcollide too.
LOCAL_SOURCES := service/local/local.c
LOCAL_OBJECTS := $(call objects,$(LOCAL_SOURCES)) $(CORE_OBJECTS) $(CODEC_OBJECTS) $(PROTO_OBJECTS)
LOCAL_LIBRARY := $(BUILD)/libcollide-local.so.1
PRODUCTS += $(LOCAL_LIBRARY)
$(LOCAL_LIBRARY): service/local/exports.map $(LOCAL_OBJECTS)
	@echo "ld $@"
	@$(LINK) -shared -Wl,-soname,$(@F),--version-script=$^ $(CODEC_LIBS) -o $@
