core_test_objects = $(call objects,$(patsubst %,tests/core/%.c,$(1)))
MATCH_OBJECTS := $(call core_test_objects,match match_bodies match_generate match_steady names digest) \
	$(CORE_OBJECTS) $(PROTO_OBJECTS)
PROPERTY_OBJECTS := $(call core_test_objects,property match_print geometry) $(MATCH_OBJECTS)

CORE_TESTS := $(addprefix $(BUILD)/tests/,scenes rules twins crowds refusals)
GOLDEN := $(BUILD)/tests/golden
UNIT_TESTS += $(CORE_TESTS) $(GOLDEN)
THREAD_UNIT_TESTS += $(BUILD)/tests/twins

$(BUILD)/tests/scenes: $(call core_test_objects,scene_read scene_reply scene_restate)
$(BUILD)/tests/rules: $(call objects,$(wildcard tests/core/referee*.c))
$(BUILD)/tests/twins: $(call core_test_objects,failing_memory)
$(BUILD)/tests/twins: WRAPPED := malloc calloc realloc aligned_alloc strdup

$(CORE_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/core/test_%.o $(PROPERTY_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(WRAPPED:%=-Wl,--wrap=%) $(TEST_LIBS) -ljansson $(CORE_LIBS) -o $@

$(GOLDEN): $(call core_test_objects,golden) $(MATCH_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(CORE_LIBS) -o $@

.PHONY: core-tests golden golden-builds
core-tests: $(CORE_TESTS) $(GOLDEN)

golden: $(GOLDEN)
	@echo "$(CC) $(CFLAGS)"; $(EMULATOR) $(GOLDEN)

# The same results from both compilers, with and without optimisation, and on another processor.
golden_build = $(MAKE) --no-print-directory golden BUILD=$(BUILD)/golden/$(1)$(2) CC=$(1) CFLAGS=$(2)
golden-builds:
	@+$(call golden_build,gcc,-O0)
	@+$(call golden_build,gcc,-O3)
	@+$(call golden_build,clang,-O0)
	@+$(call golden_build,clang,-O3)
	@+$(call golden_build,aarch64-linux-gnu-gcc,-O3) LDFLAGS=-static EMULATOR=qemu-aarch64

.PHONY: pictures
pictures: $(BUILD)/collided
	PYTHONPATH=tests $(PYTHON) tests/rules/draw_rules.py
