CORE_SOURCES := $(wildcard service/core/*.c service/core/*/*.c)
CORE_OBJECTS := $(call objects,$(CORE_SOURCES))
CORE_LIBS := -lm

$(call objects,$(wildcard service/core/kernels/*.c)): LANGUAGE += -fwrapv
