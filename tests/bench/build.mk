# make bench                    every row, also written to $(BUILD)/bench.json
# make bench-quick              the same in less time
# make bench ROWS='crowd-10k'   some rows; $(BUILD)/bench --help has more
# make bench-release            the core and the daemon, beside those of the last release
# make bench-report             puts the last results into docs/performance.md and README.md

BENCH := $(BUILD)/bench
EXTRA_TEST_NEEDS += $(BENCH)

# The peer is not sanitised: that needs a C++ runtime, which a C link does not bring.
$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "c++ $<"
	@$(CC) -x c++ -std=c++17 $(INCLUDES) $(LIBRARY_CFLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) \
		-MMD -MP -c $< -o $@

# Chipmunk has no pkg-config file.
$(BENCH): $(call objects,$(wildcard tests/bench/*.c)) $(BUILD)/obj/tests/bench/box2d.o \
		$(BENCH_OBJECTS) $(CORE_OBJECTS) $(PROTO_OBJECTS) $(BUILD)/libcollide-client.a
	@$(LINK) $^ $(shell pkg-config --libs box2d) -lchipmunk -lstdc++ $(CLIENT_LIBS) \
		$(CORE_LIBS) -o $@

$(BUILD)/crowd.wasm: $(call wasm_objects,tests/bench/wasm/main.c tests/bench/core.c \
		$(filter-out %/service.c,$(wildcard clients/tools/bench/*.c)) $(CORE_SOURCES) $(PROTO_SOURCES))
	$(link_wasm)

# The last release's daemon and core, from git's history, as its own Makefile builds them. The public
# structs may have grown since, so the core comes with its own engine, which reads today's scenes.
RELEASED_BENCH := $(BUILD)/released-bench
$(RELEASED_BENCH)/engine.so: clients/tools/bench/scene.h
	@rm -rf $(@D) && mkdir -p $(@D)
	git archive $(RELEASE_COMMIT) | tar -xm -C $(@D)
	@cp $< $(@D)/clients/bench/scene.h
	@+cd $(@D) && $(MAKE) --silent BUILD=. SANITIZE= ./collided
	@cd $(@D) && $(CC) $(LANGUAGE) $(CFLAGS) -shared -fPIC -Wl,-Bsymbolic $(INCLUDES) -I$(CURDIR) \
		tests/bench/core.c clients/bench/race.c \
		$$(ls proto/*.c service/core/*.c service/core/*/*.c | sed 's|\(.*\)c$$|obj/\1o|') -lm -o $(@F)

.PHONY: bench bench-quick bench-release bench-report
bench-quick: BENCH_FLAGS += --quick
bench bench-quick:
	@deploy/install-deps bench wasm
	@$(MAKE) --no-print-directory $(BUILD)/collided $(BUILD)/collidectl $(BENCH) \
		$(BUILD)/crowd.wasm wasm-files
	$(BENCH) --json $(BUILD)/bench.json $(BENCH_FLAGS) $(ROWS)

bench-release:
	@deploy/install-deps release
	@$(MAKE) --no-print-directory $(BUILD)/collided $(BENCH) $(RELEASED_BENCH)/engine.so
	$(BENCH) --release $(RELEASED_BENCH) --json $(BUILD)/bench-release.json $(BENCH_FLAGS) $(ROWS)

bench-report:
	for results in $(BUILD)/bench*.json; do \
		$(PYTHON) tests/bench/report.py $$results docs/performance.md README.md || exit; done
