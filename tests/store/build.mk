STORE_TESTS := $(addprefix $(BUILD)/tests/store_,table coding kernel log faults wal)
UNIT_TESTS += $(STORE_TESTS)
THREAD_UNIT_TESTS += $(BUILD)/tests/store_log

$(BUILD)/tests/store_faults: WRAPPED := malloc calloc realloc strdup

$(STORE_TESTS): $(BUILD)/tests/store_%: $(BUILD)/obj/tests/store/test_%.o \
		$(call objects,tests/store/recording.c tests/support/selection.c) $(STORE_OBJECTS) \
		$(MATCH_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(WRAPPED:%=-Wl,--wrap=%) $(TEST_LIBS) $(STORE_LIBS) $(CORE_LIBS) -o $@

# Each of the golden digest's builds runs this too.
KERNEL_TWINS := $(BUILD)/tests/kernel_twins
KERNEL_TWINS_SOURCES := tests/store/kernel_twins.c $(wildcard proto/codec/intents*.c) \
	$(patsubst %,store/format/%.c,replay_state motion motion_kernel stream table) $(PROTO_SOURCES)
UNIT_TESTS += $(KERNEL_TWINS)

$(KERNEL_TWINS): $(call objects,$(KERNEL_TWINS_SOURCES))
	@mkdir -p $(@D)
	@$(LINK) $^ -lm -o $@

$(BUILD)/kernel_twins.wasm: $(call wasm_objects,$(KERNEL_TWINS_SOURCES))
	$(link_wasm)

.PHONY: kernel-twins kernel-twins-wasm
golden: kernel-twins
kernel-twins: $(KERNEL_TWINS)
	@$(EMULATOR) $<

golden-builds: kernel-twins-wasm
kernel-twins-wasm: $(BUILD)/kernel_twins.wasm
	$(RUN_WASM) $<
