# The service's logic has no sockets or threads, so tests link it without service/daemon/.
SERVICE_SOURCES := $(filter-out service/sql/extension%.c, \
	$(wildcard $(patsubst %,service/%/*.c,common sql history publish worlds ops)))
SERVICE_OBJECTS := $(call objects,$(SERVICE_SOURCES)) \
	$(STORE_OBJECTS) $(CORE_OBJECTS) $(CODEC_OBJECTS) $(FILES_OBJECTS) $(PROTO_OBJECTS)
SERVICE_LIBS = $(STORE_LIBS) $(CODEC_LIBS) $(CORE_LIBS)

DAEMON_OBJECTS := $(call objects,$(wildcard service/daemon/*.c)) $(NET_OBJECTS)
DAEMON_LIBS = $(NET_LIBS) $(shell pkg-config --libs libzmq)

# musl gives a thread 128 KB of stack unless the program asks for more, and SQLite recurses.
THREAD_STACKS := -Wl,-z,stack-size=8388608

PRODUCTS += $(BUILD)/collided
$(BUILD)/collided: $(DAEMON_OBJECTS) $(SERVICE_OBJECTS)
	@echo "link $@"
	@$(LINK) $^ -o $@ $(THREAD_STACKS) $(DAEMON_LIBS) $(SERVICE_LIBS)

-include service/sql/build.mk
