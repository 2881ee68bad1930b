# make fuzz        each tests/fuzz/NAME_fuzzer.c under libFuzzer, ASan and UBSan, for FUZZ_SECONDS
# make fuzz-NAME   one of them
#
# A fuzzer starts from tests/fuzz/seeds/NAME/, and from what tests/fuzz/NAME_seeds.py writes into
# the folder that it is given. A finding is saved in build/fuzz/; once it is fixed, put it among
# the seeds, which `make test` plays through every fuzzer.

FUZZ_SECONDS ?= 60
FUZZ_BUILD := build/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*_fuzzer.c))
FUZZERS := $(FUZZ_NAMES:%=$(BUILD)/tests/%_fuzzer)
TEST_NEEDS += $(FUZZERS)
WITH_LIBFUZZER := $(findstring fuzzer,$(SANITIZE))

# What each links with.
$(BUILD)/tests/request_fuzzer: $(RIG_OBJECTS) \
	$(if $(WITH_LIBFUZZER),$(call objects,tests/fuzz/request_mutator.c))
$(BUILD)/tests/request_fuzzer: FUZZ_LIBS = $(SERVICE_LIBS)
LOG_FUZZERS := $(BUILD)/tests/row_fuzzer $(BUILD)/tests/snapshot_fuzzer
$(LOG_FUZZERS): $(call objects,$(wildcard store/format/*.c)) $(PROTO_OBJECTS)
$(LOG_FUZZERS): FUZZ_LIBS = $(STORE_LIBS)
$(BUILD)/tests/saved_fuzzer: $(call objects_in,checked,$(CORE_SOURCES)) $(PROTO_OBJECTS)
$(BUILD)/tests/saved_fuzzer: FUZZ_LIBS = $(CORE_LIBS)
$(BUILD)/tests/import_fuzzer: $(IMPORT_OBJECTS) $(PROTO_OBJECTS)
$(BUILD)/tests/import_fuzzer: FUZZ_LIBS = $(IMPORT_LIBS)
$(BUILD)/tests/reply_fuzzer: $(CLIENT_OBJECTS) $(CODEC_OBJECTS) $(PROTO_OBJECTS)
$(BUILD)/tests/reply_fuzzer: FUZZ_LIBS = $(CLIENT_LIBS)

$(FUZZERS): $(BUILD)/tests/%: $(BUILD)/obj/tests/fuzz/%.o \
		$(if $(WITH_LIBFUZZER),,$(call objects,tests/fuzz/play.c))
	@mkdir -p $(@D)
	@$(LINK) $(if $(WITH_LIBFUZZER),-fsanitize=fuzzer) $^ $(FUZZ_LIBS) -o $@

.PHONY: fuzz $(FUZZ_NAMES:%=fuzz-%)
FUZZ_PROGRAMS = $(FUZZ_BUILD)
FUZZ_CFLAGS = -O1 -g
fuzz_make = $(MAKE) --no-print-directory BUILD=$(FUZZ_PROGRAMS) CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
	SANITIZE=fuzzer-no-link,address,undefined

# A request reaches so much code that the tools' own bookkeeping took most of each run. So this one
# goes without hit counts, the entropic schedule, and tracing comparisons of numbers, which its
# mutator changes by itself. Leaks are looked for once, at the end, which needs two frames of each
# allocation's stack. For the whole stack, run the program on a finding by hand.
fuzz-request: FUZZ_PROGRAMS = $(FUZZ_BUILD)/request
fuzz-request: FUZZ_CFLAGS = -O2 -g -fno-sanitize-coverage=trace-cmp
fuzz-request: FUZZ_TUNING = -use_counters=0 -entropic=0 -detect_leaks=0
fuzz-request: export ASAN_OPTIONS ?= malloc_context_size=2:quarantine_size_mb=4

# Its seeds come from a daemon.
fuzz-saved: $(BUILD)/collided

fuzz:
	@for name in $(FUZZ_NAMES); do $(MAKE) --no-print-directory fuzz-$$name || exit 1; done

$(FUZZ_NAMES:%=fuzz-%): fuzz-%:
	@deploy/install-deps fuzz
	@+$(fuzz_make) $(FUZZ_PROGRAMS)/tests/$*_fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(if $(wildcard tests/fuzz/$*_seeds.py),$(PYTHON) tests/fuzz/$*_seeds.py $(FUZZ_BUILD)/corpus/$*)
	$(FUZZ_PROGRAMS)/tests/$*_fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_TUNING) $(FUZZ_FLAGS) \
		$(FUZZ_BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*)
