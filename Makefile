# Each part's rules are in a build.mk beside its source.
#
#   BUILD=build/asan SANITIZE=address,undefined   a second build beside the first
#   CC=clang  CFLAGS=-O0  WERROR=1

BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

# The core joins conditions with & and | where a branch would be mispredicted. A request to unroll
# a loop is only a hint, which clang may decline.
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wformat=2 -Wno-bitwise-instead-of-logical \
	-Wno-pass-failed $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
INCLUDES := -I. -Iproto/include -Iservice/core/include -Iservice/local/include -Iclients/c/include
# A fused multiply-add rounds differently, and every machine must reach the same hash.
LANGUAGE := -std=c17 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno
# Every library that a part links. Each is asked for alone, as those of the tests may be missing.
PKG_CONFIG_NAMES = $(MSGPACK) libzmq sqlite3 libzstd libxxhash jansson expat zlib libmicrohttpd \
	libnats cmocka box2d
find_library_cflags = $(patsubst -I%,-isystem %,$(shell for name in $(PKG_CONFIG_NAMES); do \
	pkg-config --cflags $$name 2>/dev/null; done))
# Found once, when it is first used.
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $$(find_library_cflags))$(LIBRARY_CFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(INCLUDES) $(LIBRARY_CFLAGS) $(WARNINGS) -Wstrict-prototypes \
	-Wmissing-prototypes -fPIC -fvisibility=hidden -pthread $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

# On x86-64 each kernel is compiled for SSE4.1 and again for AVX2. SIMD_DISPATCH= compiles it once, for
# whatever CFLAGS allow.
SIMD_DISPATCH ?= $(filter x86_64-%,$(shell $(CC) -dumpmachine))
LANGUAGE += $(if $(SIMD_DISPATCH),-DSIMD_DISPATCH)
KERNEL_FLAGS := -fwrapv $(if $(SIMD_DISPATCH),-msse4.1)
AVX2_FLAGS := -fwrapv -mavx2 -mbmi -mbmi2 -mpopcnt -DSIMD_COMPILING_AVX2

# The objects of some sources, in one folder of $(BUILD). Those in `checked` test their invariants.
objects_in = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(2)) \
	$(if $(SIMD_DISPATCH),$(patsubst %.c,$(BUILD)/$(1)/%.avx2.o,$(filter %_kernel.c,$(2))))
objects = $(call objects_in,obj,$(1))

# The parts add to these.
PRODUCTS :=
UNIT_TESTS :=
TEST_NEEDS :=
EXTRA_TEST_NEEDS :=

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

# A part may use the variables of those before it.
PARTS := proto proto/net service/core service/local store service clients/c \
	$(addprefix clients/tools/,import viewer bench relay ctl) clients clients/wasm \
	tests $(addprefix tests/,core store service clients fault fuzz bench layout) deploy
-include $(addsuffix /build.mk,$(PARTS))

# These use only the C library, and are also built for other machines.
$(CORE_OBJECTS) $(PROTO_OBJECTS): LIBRARY_CFLAGS :=

.PHONY: all clean
all: $(PRODUCTS)

define compile
@mkdir -p $(@D)
@echo "cc $(@:$(BUILD)/%=%)"
@$(COMPILE) $(1) -MMD -MP -c $< -o $@
endef

kernel_flags = $(if $(filter %_kernel.c,$<),$(KERNEL_FLAGS))
$(BUILD)/obj/%.o: %.c
	$(call compile,$(kernel_flags))
$(BUILD)/obj/%.avx2.o: %.c
	$(call compile,$(AVX2_FLAGS))
$(BUILD)/checked/%.o: %.c
	$(call compile,-DCOLLIDE_ASSERTS $(kernel_flags))
$(BUILD)/checked/%.avx2.o: %.c
	$(call compile,-DCOLLIDE_ASSERTS $(AVX2_FLAGS))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj $(BUILD)/checked -name '*.d' 2>/dev/null)
