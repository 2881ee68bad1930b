CORE_SOURCES := $(sort $(shell find service/core -name '*.c'))
CORE_OBJECTS := $(call objects,$(CORE_SOURCES))
CORE_LIBS := -lm

# The core as one .c and one .h, for any engine's build.
AMALGAMATION := $(BUILD)/amalgamation/collide.c
CORE_HEADERS := $(shell find proto/base proto/model proto/include service/core -name '*.h')
.PHONY: amalgamation
amalgamation: $(AMALGAMATION)
$(AMALGAMATION): deploy/amalgamate.py $(PROTO_SOURCES) $(CORE_SOURCES) $(CORE_HEADERS)
	@echo "amalgamate $(@D)"
	@$(PYTHON) $< $(@D) $(PROTO_SOURCES) $(CORE_SOURCES)
