# make musl-check   compiles and links every program and library for musl
#
# Debian builds the other libraries only for glibc. So the compiler is shown their headers and none
# of glibc's, and what it links cannot be run. `make golden-builds` runs the core on musl.

MUSL_BUILD := $(BUILD)/musl
SYSTEM_HEADERS := /usr/include
SYSTEM_LIBRARIES = $(shell pkg-config --variable=libdir libzmq)
HEADERS_FOR_MUSL = $(wildcard $(addprefix $(SYSTEM_HEADERS)/,linux asm-generic \
	$(shell $(CC) -print-multiarch)/asm expat*.h jansson*.h microhttpd.h msgpack* nats sqlite3*.h \
	xxhash.h zconf.h zlib.h zmq.h zstd*.h))
LIBRARIES_FOR_MUSL = $(patsubst -l%,$(SYSTEM_LIBRARIES)/lib%.so, \
	$(sort $(filter-out -lm,$(filter -l%,$(DAEMON_LIBS) $(SERVICE_LIBS) $(CTL_LIBS)))))

.PHONY: musl-check
musl-check:
	@mkdir -p $(MUSL_BUILD)/include $(MUSL_BUILD)/lib
	@ln -sf $(HEADERS_FOR_MUSL) $(MUSL_BUILD)/include
	@ln -sf $(LIBRARIES_FOR_MUSL) $(MUSL_BUILD)/lib
	@$(MAKE) --no-print-directory BUILD=$(MUSL_BUILD) CC=musl-gcc CFLAGS=-O0 WERROR=1 \
		LIBRARY_CFLAGS='-isystem $(MUSL_BUILD)/include' \
		LDFLAGS='-L$(MUSL_BUILD)/lib -Wl,--allow-shlib-undefined' \
		$(addprefix $(MUSL_BUILD)/,collided collidectl collide.so demo $(LIBRARIES:%=%.so))
