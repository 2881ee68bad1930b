core_test_objects = $(call objects,$(patsubst %,tests/core/%.c,$(1)))
MATCH_SOURCES := $(patsubst %,tests/core/%.c,match match_bodies match_shapes match_generate match_hills match_steady names digest)
MATCH_OBJECTS := $(call objects,$(MATCH_SOURCES)) $(call objects_in,checked,$(CORE_SOURCES)) $(PROTO_OBJECTS)
PROPERTY_OBJECTS := $(call core_test_objects,property match_print geometry outline trial) \
	$(call objects,tests/support/selection.c) $(MATCH_OBJECTS)

CORE_TESTS := $(addprefix $(BUILD)/tests/,scenes rules twins crowds heaps stacks gravity walking outlines refusals memory costs saving)
GOLDEN := $(BUILD)/tests/golden
FOLLOWING := $(BUILD)/tests/following
UNIT_TESTS += $(CORE_TESTS) $(GOLDEN) $(FOLLOWING)
THREAD_UNIT_TESTS += $(BUILD)/tests/twins

$(BUILD)/tests/scenes: $(call core_test_objects,scene_read scene_reply scene_restate)
$(BUILD)/tests/rules: $(call objects,$(wildcard tests/core/referee*.c))
$(BUILD)/tests/twins $(BUILD)/tests/memory: $(call core_test_objects,allocator)
$(BUILD)/tests/release: $(call core_test_objects,changed_rules)
$(BUILD)/tests/memory: WRAPPED := realloc

$(CORE_TESTS) $(BUILD)/tests/release: $(BUILD)/tests/%: $(BUILD)/obj/tests/core/test_%.o $(PROPERTY_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(WRAPPED:%=-Wl,--wrap=%) $(TEST_LIBS) $(shell pkg-config --libs jansson) $(CORE_LIBS) -o $@

$(FOLLOWING): $(call core_test_objects,allocator)
$(GOLDEN) $(FOLLOWING): $(BUILD)/tests/%: $(BUILD)/obj/tests/core/%.o $(MATCH_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(CORE_LIBS) -o $@

.PHONY: core-tests golden golden-builds
core-tests: $(CORE_TESTS) $(GOLDEN) $(FOLLOWING)

golden: $(GOLDEN)
	@echo "$(CC) $(CFLAGS)"; $(EMULATOR) $(GOLDEN) $(VECTOR_CODE)

RUN_WASM := node --no-warnings --experimental-wasi-unstable-preview1 tests/core/run_wasm.mjs

$(BUILD)/following.wasm: $(call wasm_objects,tests/core/allocator.c)
$(BUILD)/golden.wasm $(BUILD)/following.wasm: $(BUILD)/%.wasm: \
		$(call wasm_objects,tests/core/%.c $(MATCH_SOURCES) $(CORE_SOURCES) $(PROTO_SOURCES))
	$(link_wasm)

# The amalgamation is compiled as a game would compile it, with none of our flags, and must show the
# linker only names of its own. The test brings second copies of what else it uses.
MINGW := x86_64-w64-mingw32
$(BUILD)/golden.exe: $(AMALGAMATION) tests/core/golden.c $(MATCH_SOURCES) $(PROTO_SOURCES) \
		service/core/geometry/turn.c
	clang -fsyntax-only -Wall -Wextra $(if $(WERROR),-Werror) $<
	$(MINGW)-gcc -O2 -msse4.1 -Wall -Wextra $(if $(WERROR),-Werror) -c $< -o $(<:.c=.obj)
	! $(MINGW)-nm -g --defined-only -j $(<:.c=.obj) | grep -v -e '^collide_' -e '^\.'
	@$(MINGW)-gcc -O1 -msse4.1 $(filter-out -DSIMD_DISPATCH,$(LANGUAGE)) $(INCLUDES) $(<:.c=.obj) \
		$(filter-out $<,$^) -Wl,--allow-multiple-definition -o $@

.PHONY: golden-windows following-wasm
golden-windows: $(BUILD)/golden.exe
	WINEPREFIX=$(abspath $(BUILD))/wine WINEDEBUG=-all wine $< SSE4.1

following-wasm: $(BUILD)/following.wasm
	$(RUN_WASM) $<

# The same results from both compilers, with and without optimisation, and on each instruction set.
golden_build = $(MAKE) --no-print-directory golden BUILD=$(BUILD)/golden/$(1) CC=$(2) CFLAGS='$(3)'
golden-builds: $(BUILD)/golden.wasm
	@+$(call golden_build,gcc-O0,gcc,-O0)
	@+$(call golden_build,gcc-O3,gcc,-O3) VECTOR_CODE=AVX2
	@+$(call golden_build,clang-O0,clang,-O0) SIMD_DISPATCH= VECTOR_CODE=none
	@+$(call golden_build,clang-O3,clang,-O3) VECTOR_CODE=AVX2
	@+$(call golden_build,musl-sse,musl-gcc,-O2 -msse4.1) SIMD_DISPATCH= VECTOR_CODE=SSE4.1
	@+$(call golden_build,aarch64,aarch64-linux-gnu-gcc,-O3) LDFLAGS=-static EMULATOR=qemu-aarch64 VECTOR_CODE=NEON
	$(RUN_WASM) $< 'WebAssembly SIMD'

.PHONY: pictures
pictures: $(BUILD)/collided
	PYTHONPATH=tests $(PYTHON) tests/rules/draw_rules.py

# The core against that of the last release with the same rules, which is built from git's history.
# It takes today's structs, and the patch gives their new members the defaults.
RELEASE_COMMIT := 9d1ee9b
RELEASED_CORE := $(BUILD)/released/libcollide.so
$(RELEASED_CORE): tests/core/released_ties.patch proto/include/collide/types.h
	@rm -rf $(@D) && mkdir -p $(@D)
	git archive $(RELEASE_COMMIT) proto service/core | tar -x -C $(@D)
	cd $(@D) && git --git-dir=none apply $(abspath $<)
	cp proto/include/collide/types.h $(@D)/proto/include/collide/
	cd $(@D) && $(CC) -std=c17 -D_GNU_SOURCE -O2 -g -ffp-contract=off -fno-math-errno -fwrapv -shared \
		-fPIC -fvisibility=hidden -Wl,-Bsymbolic -I. -Iproto/include -Iservice/core/include \
		proto/*.c $$(find service/core -name '*.c') -lm -o $(@F)

.PHONY: release-twins
release-twins: $(BUILD)/tests/release $(RELEASED_CORE)
	$(BUILD)/tests/release $(RELEASED_CORE)
