# The Python, Node.js and C# clients, and the examples that use them.
#
#   make python-package node-package csharp-package   each into $(BUILD)/packages
#   make pong dungeon platformer lag-shot season rollback fleet-demo   play an example

PACKAGES := $(BUILD)/packages
have_program = $(shell PATH='$(PATH)'; command -v $(1))
need_program = $(if $(call have_program,$(1)),,$(error there is no $(1) on PATH: install $(2)))
# Installs a group of packages before anything is compiled or probed.
prepare = +@deploy/install-deps $(1) && $(MAKE) --no-print-directory --silent $(2)
with_daemon = COLLIDED=$(abspath $(BUILD)/collided)

.PHONY: packages python-package node-package csharp-package node-programs csharp-programs
.PHONY: dungeon lag-shot season fleet-demo platformer pong lint-node format-node
packages: python-package node-package csharp-package

# ---- C ----

.PHONY: rollback
rollback: $(BUILD)/rollback
	@$<

TEST_NEEDS += $(BUILD)/rollback
$(BUILD)/rollback: $(call objects,clients/examples/rollback.c) $(CORE_OBJECTS) $(PROTO_OBJECTS)
	@$(LINK) $^ $(CORE_LIBS) -o $@

# ---- Python ----

# Built from a copy, because setuptools leaves its work beside the source.
python-package:
	@deploy/install-deps python
	@rm -rf $(BUILD)/python && mkdir -p $(BUILD) && cp -RL clients/python $(BUILD)/python
	$(PYTHON) -m pip wheel --quiet --no-deps --no-build-isolation --no-index -w $(PACKAGES) $(BUILD)/python

python_example = $(with_daemon) PYTHONPATH=clients/python $(PYTHON) clients/examples/$(1)
dungeon:
	$(call prepare,python,$(BUILD)/collided)
	@$(call python_example,dungeon.py) $$([ -t 1 ] && echo --watch)

lag-shot:
	$(call prepare,python,$(BUILD)/collided)
	@$(call python_example,lag_shot.py)

season:
	$(call prepare,python,$(BUILD)/collided $(BUILD)/collidectl)
	@rm -rf $(BUILD)/season
	@$(call python_example,season.py) $(BUILD)/season

fleet-demo:
	$(call prepare,fleet,$(BUILD)/collided $(BUILD)/collidectl)
	@rm -rf $(BUILD)/fleet-archive
	@PATH="$(abspath $(BUILD)):$$PATH" PYTHONUNBUFFERED=1 \
		$(call python_example,fleet.py) $(BUILD)/fleet-archive

# ---- Node.js ----

NODE_MODULES := clients/node/node_modules/.package-lock.json
NODE_BIN := clients/node/node_modules/.bin
NODE_DIST := clients/node/dist/index.js
NODE_USES := $(wildcard clients/examples/*.mts tests/clients/node/*.mts)
WASM_TYPESCRIPT := clients/wasm/src $(wildcard clients/examples/arena/*.mts)
NODE_SCRIPTS := $(wildcard tests/core/*.mjs)
PRETTIER := $(NODE_BIN)/prettier --log-level warn --print-width 100 clients/node/src \
	clients/node/eslint.config.js $(NODE_USES) $(NODE_SCRIPTS) $(WASM_TYPESCRIPT)

# zeromq ships its addon built, so no package needs to run a script.
$(NODE_MODULES): clients/node/package-lock.json
	$(call need_program,npm,Node.js 18 or later with npm)
	cd clients/node && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

$(NODE_DIST): $(wildcard clients/node/src/*.ts) clients/node/tsconfig.json $(NODE_MODULES)
	$(NODE_BIN)/tsc -p clients/node

node-programs: $(BUILD)/node/built
$(BUILD)/node/built: $(NODE_DIST) $(NODE_USES) clients/node/tsconfig.uses.json
	$(NODE_BIN)/tsc -p clients/node/tsconfig.uses.json --outDir $(@D)
	@mkdir -p $(@D)/node_modules && ln -sfn $(CURDIR)/clients/node $(@D)/node_modules/collide-client
	@ln -sfn $(CURDIR)/$(WASM_PACKAGE) $(@D)/node_modules/collide-core
	@touch $@

node-package: $(NODE_DIST)
	@mkdir -p $(PACKAGES) $(BUILD)/npm && rm -rf $(BUILD)/npm/*
	@cp -R clients/node/package.json clients/node/dist LICENSE $(BUILD)/npm
	cd $(BUILD)/npm && npm pack --ignore-scripts --loglevel=error --pack-destination $(abspath $(PACKAGES))

platformer:
	$(call prepare,wasm,node-programs $(BUILD)/collided)
	@$(with_daemon) node $(BUILD)/node/clients/examples/platformer.mjs

LINTS += lint-node
lint-node: node-programs
	$(NODE_BIN)/eslint -c clients/node/eslint.config.js clients/node/src $(NODE_USES) $(NODE_SCRIPTS) $(WASM_TYPESCRIPT)
	$(PRETTIER) --check

format-node: $(NODE_MODULES)
	$(PRETTIER) --write

# ---- C# ----

# Nothing here uses a package, so an empty source keeps dotnet off the network.
DOTNET_FLAGS := --nologo -v quiet -c Release --disable-build-servers \
	--artifacts-path $(abspath $(BUILD))/dotnet --source $(CURDIR)/clients/csharp
need_dotnet = $(call need_program,dotnet,the .NET 8 SDK)
export DOTNET_CLI_TELEMETRY_OPTOUT := 1
export DOTNET_NOLOGO := 1

csharp-programs: $(BUILD)/dotnet/built
$(BUILD)/dotnet/built: $(wildcard $(addsuffix /*.cs*,clients/csharp clients/examples/pong tests/clients/csharp))
	$(need_dotnet)
	dotnet build clients/examples/pong $(DOTNET_FLAGS)
	dotnet build tests/clients/csharp --no-dependencies $(DOTNET_FLAGS)
	@touch $@

csharp-package:
	$(need_dotnet)
	dotnet pack clients/csharp -o $(PACKAGES) $(DOTNET_FLAGS)

pong:
	$(call prepare,build,csharp-programs $(BUILD)/collided $(BUILD)/libcollide-client.so)
	@$(with_daemon) dotnet $(BUILD)/dotnet/bin/Pong/release/Pong.dll

# dotnet and Python cannot load a sanitized library, so such a build makes plain ones for them too.
.PHONY: unsanitized-client
unsanitized-client:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/plain SANITIZE= \
		$(BUILD)/plain/libcollide-client.so $(BUILD)/plain/$(notdir $(LOCAL_LIBRARY))

# The tests say what they skip when a tool is not here.
.PHONY: language-programs
EXTRA_TEST_NEEDS += language-programs
.SECONDEXPANSION:
language-programs: $(BUILD)/libcollide-client.so $$(if $$(call have_program,npm),node-programs) \
	$$(if $$(call have_program,dotnet),csharp-programs)
TEST_NEEDS += $(if $(filter-out thread,$(SANITIZE)),unsanitized-client)
