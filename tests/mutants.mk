# Breaks the code in small ways, and fails unless a test notices each. See docs/testing.md.

.PHONY: mutants

MUTANTS_VERSION := 27.1.0
MUTANTS_OUT := $(CURDIR)/target/mutants
MUTANTS_TOOL := $(MUTANTS_OUT)/$(MUTANTS_VERSION)/bin/cargo-mutants
MUTANTS_WITHOUT_INSPECT := --no-default-features --exclude '**/inspect/**' --exclude-re 'Release::(known|last_|latest_)'

$(MUTANTS_TOOL):
	CARGO_PROFILE_DEV_DEBUG=false cargo install --debug --locked --root $(@D:/bin=) cargo-mutants@$(MUTANTS_VERSION)

# A pass tries the mutants that no earlier one caught. Status 2 and 3 only say that some survived or timed out.
mutants-pass = RUST_BACKTRACE=0 $(MUTANTS_TOOL) mutants --in-place --dir $(MUTANTS_OUT)/tree --output $(MUTANTS_OUT) --iterate \
	--config tests/mutants.toml --timeout $(or $(2),30) $(1) $(MUTANTS_ARGS); case $$? in 0|2|3) ;; *) exit 1 ;; esac

# The code is changed in a copy, which keeps its build. Without `inspect` a build takes half as long.
mutants: $(MUTANTS_TOOL)
	rm -rf $(MUTANTS_OUT)/mutants.out* $(MUTANTS_OUT)/tree/core && mkdir -p $(MUTANTS_OUT)/tree
	git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -xm -C $(MUTANTS_OUT)/tree
	$(call mutants-pass,-C--test=cluster -C--test=machine $(MUTANTS_WITHOUT_INSPECT))
	$(call mutants-pass,$(addprefix -C--test=,troubled check status join plan))
	$(call mutants-pass,--features sim $(addprefix -C--test=,entries sim_advice faults ground_truth),600)
	! grep . $(MUTANTS_OUT)/mutants.out/missed.txt
