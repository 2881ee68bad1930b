STORE_TESTS := $(addprefix $(BUILD)/tests/store_,table log faults)
UNIT_TESTS += $(STORE_TESTS)
THREAD_UNIT_TESTS += $(BUILD)/tests/store_log

$(BUILD)/tests/store_faults: WRAPPED := malloc calloc realloc strdup

$(STORE_TESTS): $(BUILD)/tests/store_%: $(BUILD)/obj/tests/store/test_%.o \
		$(call objects,tests/store/recording.c) $(STORE_OBJECTS) $(MATCH_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(WRAPPED:%=-Wl,--wrap=%) $(TEST_LIBS) $(STORE_LIBS) $(CORE_LIBS) -o $@

STORE_FUZZERS := $(addprefix $(BUILD)/tests/,row_fuzzer snapshot_fuzzer)
$(STORE_FUZZERS): $(call objects,$(wildcard store/format/*.c)) $(PROTO_OBJECTS)
$(STORE_FUZZERS): FUZZ_LIBS = $(STORE_LIBS)
