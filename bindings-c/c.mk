# The C library. Included by the top-level Makefile.

PREFIX ?= /usr/local
C_OUT := target/c
C_PREFIX := $(CURDIR)/$(C_OUT)/prefix
C_WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror
C_LIBRARY = $$(PKG_CONFIG_PATH="$(C_PREFIX)/lib/pkgconfig" pkg-config --cflags --libs roster)
C_TEST = $(CC) -std=c11 -g $(C_WARNINGS) -fsanitize=address,undefined -fno-sanitize-recover=all -I$(C_OUT)

.PHONY: install c-prefix lint-c test-c test-c-install dist-c

lint: lint-c
test: test-c test-c-install
dist: dist-c

install:
	cargo build --locked --release -p roster-c
	sh bindings-c/install.sh target/release "$(DESTDIR)$(PREFIX)"

dist-c:
	rm -rf dist/c
	$(MAKE) install DESTDIR= PREFIX=dist/c

# The tests use a debug build, installed as a user would have it.
c-prefix: programs
	sh bindings-c/install.sh target/debug "$(C_PREFIX)"

lint-c:
	$(CC) -std=c99 $(C_WARNINGS) -fsyntax-only -xc bindings-c/include/roster.h
	$(CXX) -std=c++11 $(C_WARNINGS) -fsyntax-only -xc++ bindings-c/include/roster.h

test-c: c-prefix fixtures
	python3 bindings-c/tests/transcribe.py tests/scenarios >$(C_OUT)/scenarios.inc
	for name in scenarios api inspect; do \
		$(C_TEST) -Wno-overlength-strings -o $(C_OUT)/$$name bindings-c/tests/$$name.c bindings-c/tests/support.c \
			$(C_LIBRARY) && $(C_OUT)/$$name || exit; \
	done
	rm -f $(C_OUT)/docs*.c
	awk '/^```/ { file = /^```c$$/ ? "$(C_OUT)/docs" NR ".c" : ""; next } file { print >file }' docs/c.md
	for source in $(C_OUT)/docs*.c bindings-c/examples/quickstart.c; do \
		$(C_TEST) -o $(C_OUT)/example $$source $(C_LIBRARY) && $(C_OUT)/example || exit; \
	done

# C_ARTEFACTS=dist/c tests those of `make dist`.
C_ARTEFACTS ?= $(C_PREFIX)
test-c-install: c-prefix
	sh bindings-c/tests/install.sh "$(C_ARTEFACTS)"
