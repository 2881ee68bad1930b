RIG_OBJECTS := $(call objects,tests/service/rig.c) $(SERVICE_OBJECTS)

SERVICE_TESTS := $(patsubst tests/service/test_%.c,$(BUILD)/tests/service_%, \
	$(wildcard tests/service/test_*.c))
UNIT_TESTS += $(SERVICE_TESTS)

$(SERVICE_TESTS): $(BUILD)/tests/service_%: $(BUILD)/obj/tests/service/test_%.o $(RIG_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(TEST_LIBS) $(SERVICE_LIBS) -o $@

TEST_NEEDS += $(BUILD)/tests/list_tables
$(BUILD)/tests/list_tables: $(call objects,tests/service/list_tables.c) $(RIG_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(SERVICE_LIBS) -o $@

export TSAN_OPTIONS += suppressions=$(CURDIR)/tests/service/threads.supp
