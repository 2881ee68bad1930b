# make install, uninstall   under DESTDIR and PREFIX
# make deb                  a Debian package, in $(BUILD)/packages

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
OBJCOPY ?= objcopy
NM ?= nm

VERSION := $(shell sed -n 's/.*COLLIDE_VERSION "\(.*\)"/\1/p' proto/include/collide/types.h)
# Each changes only if a program linked against the last release would break.
libcollide_ABI := 2
libcollide-client_ABI := 2

# ---- The libraries as others link them ----

LIBRARIES := libcollide libcollide-client
SHARED_LIBRARIES := $(LIBRARIES:%=$(BUILD)/%.so)
STATIC_LIBRARIES := $(LIBRARIES:%=$(BUILD)/static/%.a)
PRODUCTS += $(SHARED_LIBRARIES) $(STATIC_LIBRARIES)

$(BUILD)/libcollide.so.$(libcollide_ABI) $(BUILD)/static/libcollide.a: $(CORE_OBJECTS) $(PROTO_OBJECTS)
$(BUILD)/libcollide.so.$(libcollide_ABI): NEEDS = $(CORE_LIBS)
$(BUILD)/libcollide-client.so.$(libcollide-client_ABI) $(BUILD)/static/libcollide-client.a: \
	$(CLIENT_OBJECTS) $(CODEC_OBJECTS) $(PROTO_OBJECTS)
$(BUILD)/libcollide-client.so.$(libcollide-client_ABI): NEEDS = $(CLIENT_LIBS)

# A sanitizer's runtime is the program's to bring, so only then may symbols stay undefined.
$(foreach name,$(LIBRARIES),$(BUILD)/$(name).so.$($(name)_ABI)):
	@echo "ld $@"
	@$(LINK) -shared -Wl,-soname,$(@F) $(if $(SANITIZE),,-z defs) $^ $(NEEDS) -o $@

$(foreach name,$(LIBRARIES),$(eval $(BUILD)/$(name).so: $(BUILD)/$(name).so.$($(name)_ABI)))
$(SHARED_LIBRARIES):
	@ln -sf $(<F) $@

# An archive ignores visibility, so each is one object with its insides made local. Both hold the
# public functions of proto/, which are weak so that a program can link the two.
$(STATIC_LIBRARIES):
	@echo "ar $@"
	@mkdir -p $(@D)
	@$(CC) -r -nostdlib $^ -o $(@:.a=.o)
	@$(NM) -P -g --defined-only $(PROTO_OBJECTS) | awk '/^collide_/ { print $$1 }' > $@.weak
	@$(OBJCOPY) --localize-hidden --weaken-symbols=$@.weak $(@:.a=.o)
	@rm -f $@ && $(AR) rcs $@ $(@:.a=.o)

# ---- install and uninstall ----

HEADERS := $(wildcard proto/include/collide/*.h service/core/include/collide/*.h \
	service/local/include/collide/*.h clients/c/include/collide/*.h)
PROGRAMS := $(BUILD)/collided $(BUILD)/collidectl
MAN_PAGES := $(BUILD)/man/collided.1 $(BUILD)/man/collidectl.1

# One list for both directions. Each of its three verbs takes where the file goes first.
define installed_files
$(foreach file,$(PROGRAMS),$(call $(1)_copy,$(BINDIR)/$(notdir $(file)),$(file),755))
$(foreach name,$(LIBRARIES),
$(call $(1)_copy,$(LIBDIR)/$(name).so.$(VERSION),$(BUILD)/$(name).so.$($(name)_ABI),644)
$(call $(1)_link,$(LIBDIR)/$(name).so.$($(name)_ABI),$(name).so.$(VERSION))
$(call $(1)_link,$(LIBDIR)/$(name).so,$(name).so.$($(name)_ABI))
$(call $(1)_copy,$(LIBDIR)/$(name).a,$(BUILD)/static/$(name).a,644)
$(call $(1)_fill,$(LIBDIR)/pkgconfig/$(name:lib%=%).pc,deploy/packaging/$(name:lib%=%).pc.in))
$(call $(1)_copy,$(LIBDIR)/libcollide-local.so.$(VERSION),$(LOCAL_LIBRARY),644)
$(call $(1)_link,$(LIBDIR)/$(notdir $(LOCAL_LIBRARY)),libcollide-local.so.$(VERSION))
$(call $(1)_link,$(LIBDIR)/libcollide-local.so,$(notdir $(LOCAL_LIBRARY)))
$(foreach file,$(HEADERS),$(call $(1)_copy,$(INCLUDEDIR)/collide/$(notdir $(file)),$(file),644))
$(call $(1)_copy,$(LIBDIR)/collided/collide.so,$(BUILD)/collide.so,644)
$(foreach file,$(MAN_PAGES),$(call $(1)_copy,$(DATADIR)/man/man1/$(notdir $(file)),$(file),644))
$(call $(1)_copy,$(DATADIR)/bash-completion/completions/collidectl,$(BUILD)/completion/collidectl,644)
$(call $(1)_fill,$(UNITDIR)/collided.service,deploy/collided.service.in)
$(call $(1)_copy,$(SYSUSERSDIR)/collided.conf,deploy/collided.sysusers,644)
endef

define newline


endef
destination = '$(subst ','\'',$(DESTDIR)$(1))'
# pkg-config splits words at a bare space.
substitute = -e 's|@$(1)@|$(subst &,\&,$(subst $() ,\\ ,$($(1))))|g'
install_copy = @install -D -m $(3) $(2) $(destination)$(newline)
install_link = @ln -sf $(2) $(destination)$(newline)
install_fill = @install -D -m 644 $(2) $(destination) && sed -i -e 's|@BINDIR@|$(subst &,\&,$(BINDIR))|' \
	$(foreach name,PREFIX LIBDIR INCLUDEDIR VERSION MSGPACK,$(call substitute,$(name))) $(destination)$(newline)
uninstall_copy = @rm -f $(destination)$(newline)
uninstall_link = $(uninstall_copy)
uninstall_fill = $(uninstall_copy)
refresh_loader = @if [ -z $(call destination) ] && [ -w /etc/ld.so.cache ] && \
	ldconfig -vNX 2>/dev/null | grep -q '^$(LIBDIR):'; then ldconfig; fi
# The shell does not expand the ~ of PREFIX=~/x in every case, and make never does.
check_prefix = $(if $(filter /%,$(firstword $(LIBDIR))),,$(error PREFIX must be an absolute path: \
	try PREFIX=$$HOME/.local))

.PHONY: install installable uninstall deb
installable: $(PROGRAMS) $(SHARED_LIBRARIES) $(LOCAL_LIBRARY) $(STATIC_LIBRARIES) $(BUILD)/collide.so \
	$(MAN_PAGES) $(BUILD)/completion/collidectl

install: installable
	$(check_prefix)
	$(call installed_files,install)
	$(refresh_loader)
	@echo installed collided $(VERSION) in $(call destination,$(PREFIX))

uninstall:
	$(check_prefix)
	$(call installed_files,uninstall)
	@rmdir $(call destination,$(INCLUDEDIR)/collide) $(call destination,$(LIBDIR)/collided) 2>/dev/null || :
	$(refresh_loader)
	@echo removed collided from $(call destination,$(PREFIX))

deb: installable
	$(call need_program,dpkg-shlibdeps,Debian's dpkg-dev)
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install DESTDIR=$(abspath $(BUILD))/deb/debian/collided PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) >/dev/null
	@deploy/packaging/make-deb $(BUILD)/deb $(VERSION) $(PACKAGES)
