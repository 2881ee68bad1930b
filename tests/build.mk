# make test      the unit tests, then the end-to-end tests (PYTEST_ARGS='-k scenes' picks some)
# make test-all  those, and then the ones that need more packages, which tests/conftest.py lists
# make lint      every linter; a part adds its own target, such as ESLint's, to LINTS
# make format    rewrites C and Python in the project's style
#
# The first three install packages and then start make again, so that nothing is compiled or probed
# before it is there.

# Debian keeps nats-server in /usr/sbin.
export PATH := $(PATH):$(shell deploy/install-deps --path):/usr/sbin
export COLLIDED_BUILD := $(BUILD)
export COLLIDED_SANITIZE := $(SANITIZE)

TEST_LIBS = $(shell pkg-config --libs cmocka)
PYTEST_ARGS ?= tests

.PHONY: test test-all test-programs unit-tests end-to-end-tests
test:
	@deploy/install-deps test
	@$(MAKE) --no-print-directory test-programs
	@$(MAKE) --no-print-directory unit-tests
	@$(MAKE) --no-print-directory end-to-end-tests COLLIDED_TEST_PART=basic

test-all: test
	@deploy/install-deps test-all
	@$(MAKE) --no-print-directory end-to-end-tests COLLIDED_TEST_PART=extra

# Later parts add to these lists, so they are read only once every part has been.
.SECONDEXPANSION:
test-programs: $$(PRODUCTS) $$(UNIT_TESTS) $$(TEST_NEEDS)

unit-tests: $$(UNIT_TESTS)
	@failed=; for program in $(UNIT_TESTS); do \
		echo "== $$program"; $$program || failed="$$failed $$program"; \
	done; [ -z "$$failed" ] || { echo "failed:$$failed" >&2; exit 1; }

end-to-end-tests: $$(PRODUCTS) $$(TEST_NEEDS) \
		$$(if $$(filter basic,$$(COLLIDED_TEST_PART)),,$$(EXTRA_TEST_NEEDS))
	$(PYTHON) -m pytest -c tests/pytest.ini $(PYTEST_ARGS)

# What starts threads, for a build with SANITIZE=thread. A part adds programs to THREAD_UNIT_TESTS.
THREAD_PYTESTS ?= tests/scenes tests/service
.PHONY: thread-tests
thread-tests: $$(PRODUCTS) $$(TEST_NEEDS) $$(THREAD_UNIT_TESTS)
	@COLLIDE_ONLY='threads*' $(MAKE) --no-print-directory unit-tests UNIT_TESTS='$(THREAD_UNIT_TESTS)'
	@$(MAKE) --no-print-directory end-to-end-tests PYTEST_ARGS='$(THREAD_PYTESTS)' \
		COLLIDED_TEST_PART=basic

sources = $(sort $(shell find proto service store clients tests deploy docs -name node_modules \
	-prune -o -type f -name '$(1)' -print 2>/dev/null))
C_FILES = $(call sources,*.c) $(call sources,*.h) $(call sources,*.cpp)
SHELL_FILES = $(shell grep -rlIE --exclude-dir=node_modules '^.!.*\b(ba)?sh$$' .ci deploy clients tests)
# Tests need no annotations. Scripts that stand alone are checked one by one, as names repeat.
TYPED_PYTHON = $(wildcard clients/python/collide*/ clients/python/src/*/) tests/support \
	$(filter clients/examples/% deploy/% docs/% tests/bench/report.py,$(call sources,*.py))

LINTS += lint-format lint-tidy lint-ruff lint-mypy lint-shell
.PHONY: lint linters format lint-format lint-tidy lint-ruff lint-mypy lint-shell
lint:
	@deploy/install-deps lint
	@$(MAKE) --no-print-directory --keep-going linters

linters: $$(LINTS)

lint-format:
	@echo clang-format
	@clang-format --dry-run -Werror $(C_FILES)

# A part lists any generated header that its sources include in LINT_NEEDS.
lint-tidy: $(patsubst %,tidy/%,$(call sources,*.c))
tidy/%: % | $$(LINT_NEEDS)
	@echo "clang-tidy $<"
	@report=$$(clang-tidy --quiet $< -- $(LANGUAGE) $(INCLUDES) $(LIBRARY_CFLAGS) $(CPPFLAGS) \
		$(TIDY_FLAGS) 2>&1) || { echo "$$report"; exit 1; }

lint-ruff:
	ruff check --quiet .
	ruff format --quiet --check .

lint-mypy:
	@for target in $(TYPED_PYTHON); do \
		echo "mypy $$target"; mypy --python-executable $(PYTHON) $$target || exit 1; \
	done

lint-shell:
	shellcheck $(SHELL_FILES)

format:
	clang-format -i $(C_FILES)
	ruff format --quiet .
