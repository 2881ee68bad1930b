# make bench                    every row, also written to $(BUILD)/bench.json
# make bench-quick              the same in under two minutes
# make bench ROWS='crowd-10k'   some rows; $(BUILD)/bench --help has more
# make bench-report             puts the last results into docs/performance.md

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

.PHONY: bench bench-quick bench-report
bench-quick: BENCH_FLAGS += --quick
bench bench-quick:
	@deploy/install-deps bench
	@$(MAKE) --no-print-directory $(BUILD)/collided $(BENCH)
	$(BENCH) --json $(BUILD)/bench.json $(BENCH_FLAGS) $(ROWS)

bench-report:
	$(PYTHON) tests/bench/report.py $(BUILD)/bench.json docs/performance.md
