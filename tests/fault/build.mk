# make faults [SEEDS=10000]   the fault simulation; `make test` runs a sample of it
# make soak [MINUTES=20]      a long run that must not grow

SIMULATE := $(BUILD)/tests/simulate
UNIT_TESTS += $(SIMULATE)
FAILING_CALLS := malloc calloc realloc aligned_alloc strdup msgpack_zone_new msgpack_zone_malloc_expand

$(SIMULATE): $(call objects,$(wildcard tests/fault/*.c)) $(RIG_OBJECTS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(FAILING_CALLS:%=-Wl,--wrap=%) $(SERVICE_LIBS) -o $@

SEEDS ?= 10000
MINUTES ?= 20
.PHONY: faults soak
faults: $(SIMULATE)
	$(SIMULATE) $(SEEDS)

soak: $(BUILD)/collided
	PYTHONPATH=tests $(PYTHON) tests/fault/soak.py $(MINUTES)
