# The C client's tests start the real daemon. Those of the other languages are in clients/build.mk.
# They are not run under TSan: the client's only other thread is libzmq's, and TSan cannot see how
# that uninstrumented library hands messages over.
CLIENT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/clients/c/test_*.c))
UNIT_TESTS += $(CLIENT_TESTS)
TEST_NEEDS += $(BUILD)/tests/clients/c/scene_player $(BUILD)/demo $(BUILD)/libcollide-client.a

CLIENT_TEST_OBJECTS := $(CLIENT_OBJECTS) $(CODEC_OBJECTS) $(CORE_OBJECTS) $(PROTO_OBJECTS)

$(BUILD)/tests/clients/c/test_%: $(BUILD)/obj/tests/clients/c/test_%.o \
		$(call objects,tests/clients/c/fixture.c) $(CLIENT_TEST_OBJECTS) | $(BUILD)/collided
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK) $^ $(CLIENT_LIBS) $(TEST_LIBS) -o $@

$(BUILD)/tests/clients/c/scene_player: $(call objects,tests/clients/c/scene_player.c) \
		$(CLIENT_TEST_OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK) $^ $(CLIENT_LIBS) -o $@
