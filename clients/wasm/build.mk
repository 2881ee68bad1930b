# make wasm-package   the npm package collide-core, into $(BUILD)/packages
# make arena          serves the example game that uses it, on ARENA_PORT

# Built for size, as every player downloads it and predicts only a few bodies.
WASM_CC := clang --target=wasm32-wasi -msimd128 -mbulk-memory -mnontrapping-fptoint -msign-ext -flto
wasm_objects = $(patsubst %.c,$(BUILD)/wasm/%.o,$(1))

# Links the package, and the tests and benchmarks in the same way. $(1) is more flags for the linker.
# - It has no -O, with which clang would run wasm-opt too.
# - Loop strength reduction adds variables, and so bytes.
# - The first kilobyte is the far end of the stack, so wasm-opt may fold additions into addresses.
define link_wasm
@mkdir -p $(@D)
@echo "link $(@:$(BUILD)/%=%)"
@$(WASM_CC) -Wl,--stack-first,-z,stack-size=1048576,--strip-debug,-mllvm,-disable-lsr $(1) $^ -o $@
@wasm-opt -Oz --converge --low-memory-unused --strip-producers --strip-target-features $@ -o $@
endef

# msgpack-c's headers are the system's, which must not hide those of WebAssembly's C library.
$(BUILD)/wasm/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $(@:$(BUILD)/%=%)"
	@$(WASM_CC) -Oz $(filter-out -DSIMD_DISPATCH -msse4.1,$(LANGUAGE) $(kernel_flags)) \
		$(INCLUDES) $(WARNINGS) \
		-idirafter $(shell pkg-config --variable=includedir $(MSGPACK)) -MMD -MP -c $< -o $@
-include $(shell find $(BUILD)/wasm -name '*.d' 2>/dev/null)

WASM_PACKAGE := clients/wasm/dist
WASM_EXPORTS := malloc free collide_local_create collide_local_call
$(WASM_PACKAGE)/collide-core.wasm: $(call wasm_objects,clients/wasm/msgpack.c $(LOCAL_SOURCES) \
		$(CORE_SOURCES) $(PROTO_SOURCES) $(wildcard proto/codec/*.c))
	$(call link_wasm,-mexec-model=reactor $(WASM_EXPORTS:%=-Wl,--export=%))

# It is bundled with the Node.js client's types and encoding, and with the msgpack library under them.
$(WASM_PACKAGE)/collide-core.js: $(wildcard clients/wasm/*.json clients/wasm/src/*.ts \
		clients/node/src/*.ts) $(NODE_MODULES)
	$(NODE_BIN)/tsc -p clients/wasm --outDir $(@D)/types
	$(NODE_BIN)/esbuild clients/wasm/src/index.ts --bundle --format=esm --log-level=warning --outfile=$@
	@cp clients/wasm/package.json $(@D)
	@{ cat LICENSE; printf '\nThis package includes @msgpack/msgpack, under this licence:\n\n'; \
		cat clients/node/node_modules/@msgpack/msgpack/LICENSE; } > $(@D)/LICENSE

WASM_PACKAGE_FILES := $(WASM_PACKAGE)/collide-core.wasm $(WASM_PACKAGE)/collide-core.js
.PHONY: wasm-package wasm-files
packages: wasm-package
wasm-files: $(WASM_PACKAGE_FILES)
wasm-package:
	$(call prepare,wasm,wasm-files)
	@mkdir -p $(PACKAGES)
	cd $(WASM_PACKAGE) && npm pack --loglevel=error --pack-destination $(abspath $(PACKAGES))

# ---- The arena ----

ARENA_SOURCE := clients/examples/arena
ARENA := $(BUILD)/node/$(ARENA_SOURCE)
ARENA_PORT ?= 7440

$(ARENA)/page.js: $(wildcard $(ARENA_SOURCE)/*.mts $(ARENA_SOURCE)/*.html) $(WASM_PACKAGE_FILES) \
		$(BUILD)/node/built
	$(NODE_BIN)/tsc -p $(ARENA_SOURCE) --outDir $(BUILD)/node
	@ln -sfn $(CURDIR)/clients/node/node_modules/ws $(BUILD)/node/node_modules/ws
	@cp $(ARENA_SOURCE)/index.html $(WASM_PACKAGE)/collide-core.wasm $(@D)
	$(NODE_BIN)/esbuild $(@D)/page.mjs --bundle --format=esm --log-level=warning --outfile=$@

$(ARENA)/level.json: $(ARENA_SOURCE)/level.tmx $(BUILD)/collidectl
	@mkdir -p $(@D)
	$(BUILD)/collidectl import $< --print --walls Ground --one-way Ledges > $@

.PHONY: arena arena-programs
arena-programs: $(ARENA)/page.js $(ARENA)/level.json $(BUILD)/collided
arena:
	$(call prepare,wasm,arena-programs)
	@$(with_daemon) node $(ARENA)/server.mjs $(ARENA)/level.json $(ARENA) $(ARENA_PORT)

# The programs in this tree find the package as its users do.
$(BUILD)/node/built: $(WASM_PACKAGE_FILES)
.SECONDEXPANSION:
language-programs: $$(if $$(call have_program,npm),arena-programs)
