STORE_TESTS := $(addprefix $(BUILD)/tests/store_,table kernel log faults wal)
UNIT_TESTS += $(STORE_TESTS)
THREAD_UNIT_TESTS += $(BUILD)/tests/store_log

$(BUILD)/tests/store_faults: WRAPPED := malloc calloc realloc strdup

$(STORE_TESTS): $(BUILD)/tests/store_%: $(BUILD)/obj/tests/store/test_%.o \
		$(call objects,tests/store/recording.c) $(STORE_OBJECTS) $(MATCH_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(WRAPPED:%=-Wl,--wrap=%) $(TEST_LIBS) $(STORE_LIBS) $(CORE_LIBS) -o $@
