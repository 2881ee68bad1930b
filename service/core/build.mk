CORE_SOURCES := $(sort $(shell find service/core -name '*.c'))
CORE_OBJECTS := $(call objects,$(CORE_SOURCES))
CORE_LIBS := -lm
