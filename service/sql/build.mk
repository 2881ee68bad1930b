# The virtual tables as a loadable extension. What calls SQLite is compiled again, so that its
# calls go to the SQLite that loaded it.
SQL_EXTENSION := $(BUILD)/collide.so
PRODUCTS += $(SQL_EXTENSION)

EXTENSION_SOURCES := $(filter-out service/sql/guard%,$(wildcard service/sql/*.c)) \
	$(STORE_READER_SOURCES)
EXTENSION_OBJECTS := $(patsubst %.c,$(BUILD)/obj/extension/%.o,$(EXTENSION_SOURCES)) \
	$(call objects,$(wildcard store/format/*.c) store/sqlite/ground.c store/sqlite/scan.c)

$(BUILD)/obj/extension/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $< (extension)"
	@$(COMPILE) -DCOLLIDE_EXTENSION -MMD -MP -c $< -o $@

# It stays loaded, because each thread that used it frees its zstd state as it ends.
# It calls its own copy of the core, whatever libcollide the program has.
$(SQL_EXTENSION): $(EXTENSION_OBJECTS) $(CORE_OBJECTS) $(PROTO_OBJECTS) $(CODEC_OBJECTS)
	@echo "link $@"
	@$(LINK) -shared -Wl,-z,nodelete,-Bsymbolic -o $@ $^ $(shell pkg-config --libs libzstd libxxhash) \
		$(CODEC_LIBS) $(CORE_LIBS)
