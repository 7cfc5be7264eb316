# Fuzzing. See docs/testing.md. For example: make -j2 fuzz FUZZ_SECONDS=60 FUZZ_TARGETS="wal text"

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/targets/*.rs)))

FUZZ_OUT := target/fuzz
FUZZ_BIN = $(FUZZ_OUT)/$(shell rustc --print host-tuple)/release
FUZZ_RUNS := $(FUZZ_TARGETS:%=fuzz-%)
CARGO_FUZZ := $(FUZZ_OUT)/bin/cargo-fuzz

.PHONY: fuzz $(FUZZ_RUNS) fuzzers

fuzz: $(FUZZ_RUNS)

$(CARGO_FUZZ):
	cargo install --debug --locked --root $(FUZZ_OUT) cargo-fuzz@0.13.2

# The core has no unsafe code, so its faults are panics. Those need no sanitizer, and so no nightly compiler.
fuzzers: $(CARGO_FUZZ)
	CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_OPT_LEVEL=2 $(CARGO_FUZZ) build --fuzz-dir tests/fuzz \
		--target-dir $(FUZZ_OUT) --sanitizer none --release --debug-assertions --codegen-units 16

# An input that fails is saved beside the log. Give its path to the target's program to run it again.
$(FUZZ_RUNS): fuzz-%: fuzzers fixtures
	$(FUZZ_BIN)/$* $(FUZZ_OUT)/corpus/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=1024 \
		-artifact_prefix=$(FUZZ_OUT)/$*- 2> $(FUZZ_OUT)/$*.log || { tail -n 40 $(FUZZ_OUT)/$*.log; exit 1; }
	@echo "$*: $$(grep DONE $(FUZZ_OUT)/$*.log)"
