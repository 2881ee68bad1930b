# The page is built into collidectl with sh, od and sed. Node.js only checks it.
VIEWER_PAGE := $(sort $(wildcard $(addprefix clients/tools/viewer/page/,*.html *.css *.js)))
VIEWER_OBJECTS := $(call objects,$(wildcard clients/tools/viewer/*.c) $(BUILD)/viewer/files.c)

CTL_OBJECTS += $(VIEWER_OBJECTS) $(NET_OBJECTS)
CTL_LIBS += $(NET_LIBS) $(shell pkg-config --libs zlib)

$(BUILD)/viewer/files.c: clients/tools/viewer/embed.sh $(VIEWER_PAGE)
	@mkdir -p $(@D)
	@sh $^ >$@

VIEWER_PRETTIER = $(NODE_BIN)/prettier --log-level warn --print-width 100 clients/tools/viewer/page

LINTS += lint-viewer
.PHONY: lint-viewer format-viewer
.SECONDEXPANSION:
lint-viewer: $$(NODE_MODULES)
	$(NODE_BIN)/tsc -p clients/tools/viewer
	$(NODE_BIN)/eslint -c clients/tools/viewer/eslint.config.mjs clients/tools/viewer/page
	$(VIEWER_PRETTIER) --check

format-viewer: $$(NODE_MODULES)
	$(VIEWER_PRETTIER) --write

.PHONY: viewer-picture
viewer-picture: $(BUILD)/collided $(BUILD)/collidectl
	PYTHONPATH=tests $(PYTHON) tests/clients/viewer/picture.py docs/pictures/viewer.png
