# The relay and the archive. They make world files, so collidectl links the store and its geometry.
# Only the search for ground would need the rest of the core.
CTL_OBJECTS += $(call objects,$(wildcard clients/tools/relay/*.c service/core/geometry/*.c) \
	$(filter-out store/sqlite/ground.c,$(STORE_SOURCES)))
CTL_LIBS += $(STORE_LIBS) $(CORE_LIBS) $(shell pkg-config --libs libnats)
