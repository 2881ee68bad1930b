CTL_OBJECTS += $(call objects,$(wildcard clients/ctl/*.c))
CTL_LIBS += $(CLIENT_LIBS) $(shell pkg-config --libs sqlite3)

MAN_PAGES := $(BUILD)/man/collided.1 $(BUILD)/man/collidectl.1
PRODUCTS += $(BUILD)/collidectl $(BUILD)/man/collidectl.1 $(BUILD)/completion/collidectl
PRODUCTS += $(if $(filter %/collided,$(PRODUCTS)),$(BUILD)/man/collided.1)

$(BUILD)/collidectl: $(CTL_OBJECTS) $(CLIENT_OBJECTS) $(CODEC_OBJECTS) $(PROTO_OBJECTS)
	@echo "link $@"
	@$(LINK) $^ $(CTL_LIBS) -o $@

$(BUILD)/man/collidectl.1: $(BUILD)/collidectl
	@mkdir -p $(@D)
	@$< help --man >$@

$(BUILD)/completion/collidectl: clients/ctl/collidectl.bash
	@mkdir -p $(@D)
	@cp $< $@

$(BUILD)/man/collided.1: $(BUILD)/collided clients/ctl/help-to-man.awk
	@mkdir -p $(@D)
	@$< --help | awk -v version="$$($< --version)" -f clients/ctl/help-to-man.awk >$@
