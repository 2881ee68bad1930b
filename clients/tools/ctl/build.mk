CTL_OBJECTS += $(call objects,$(wildcard clients/tools/ctl/*.c)) $(FILES_OBJECTS)
CTL_LIBS += $(CLIENT_LIBS) $(shell pkg-config --libs sqlite3)

MAN_PAGES := $(BUILD)/man/collided.1 $(BUILD)/man/collidectl.1
PRODUCTS += $(BUILD)/collidectl $(MAN_PAGES) $(BUILD)/completion/collidectl

$(BUILD)/collidectl: $(CTL_OBJECTS) $(CLIENT_OBJECTS) $(CODEC_OBJECTS) $(PROTO_OBJECTS)
	@echo "link $@"
	@$(LINK) $^ $(CTL_LIBS) -o $@

$(BUILD)/man/collidectl.1: $(BUILD)/collidectl
	@mkdir -p $(@D)
	@$< help --man >$@

$(BUILD)/completion/collidectl: clients/tools/ctl/collidectl.bash
	@mkdir -p $(@D)
	@cp $< $@

$(BUILD)/man/collided.1: $(BUILD)/collided clients/tools/ctl/help-to-man.awk
	@mkdir -p $(@D)
	@$< --help | awk -v version="$$($< --version)" -f clients/tools/ctl/help-to-man.awk >$@

# `demo` installs packages and then starts make again, so nothing is probed before it is there.
DEMO_DATA ?= $(BUILD)/demo-data
.PHONY: demo play-demo
demo:
	@deploy/install-deps build
	@$(MAKE) --no-print-directory play-demo

play-demo: $(BUILD)/demo $(BUILD)/collided $(BUILD)/collidectl
	@rm -f $(addprefix $(DEMO_DATA)/dungeon.db,-wal -shm) $(DEMO_DATA)/dungeon.db
	@COLLIDED=$(BUILD)/collided $(BUILD)/demo $(DEMO_DATA)
	@printf '\n$$ collidectl verify --file %s\n' $(DEMO_DATA)/dungeon.db
	@COLLIDED=$(BUILD)/collided $(BUILD)/collidectl verify --file $(DEMO_DATA)/dungeon.db
	@printf '\nThe match is in %s. To watch it in a browser:\n\n  %s view --file %s\n\n' \
		$(DEMO_DATA)/dungeon.db $(BUILD)/collidectl $(DEMO_DATA)/dungeon.db

$(BUILD)/demo: $(call objects,clients/examples/demo.c) $(BUILD)/libcollide-client.a
	@echo "link $@"
	@$(LINK) $^ $(CLIENT_LIBS) -o $@
