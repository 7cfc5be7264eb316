# The scenarios that every language runs. Included by the top-level Makefile.

.PHONY: scenarios lint-scenarios

lint: lint-scenarios

scenarios: fixtures
	python3 -B tests/scenarios/source/generate.py tests/scenarios

lint-scenarios: fixtures
	python3 -B tests/scenarios/source/generate.py target/scenarios
	for file in target/scenarios/*; do cmp $$file tests/scenarios/$${file##*/} || exit; done
