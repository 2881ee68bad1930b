# The relay and the archive. They make world files, so collidectl links the store, and so the core.
CTL_OBJECTS += $(call objects,$(wildcard clients/tools/relay/*.c)) $(STORE_OBJECTS) $(CORE_OBJECTS)
CTL_LIBS += $(STORE_LIBS) $(CORE_LIBS) $(shell pkg-config --libs libnats)
