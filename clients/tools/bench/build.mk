# The scenes and the timing, shared by `collidectl bench` and `make bench`.
BENCH_OBJECTS := $(call objects,$(wildcard clients/tools/bench/*.c))
CTL_OBJECTS += $(BENCH_OBJECTS)
