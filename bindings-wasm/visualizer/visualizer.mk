VISUALIZER := $(JS)/visualizer
VISUALIZER_OUT := target/visualizer
# Inlining would save bytes that gzip saves anyway, and cost more than that after it.
SHRINK := --one-caller-inline-max-function-size=0 -Oz

.PHONY: visualizer visualizer-wasm visualizer-site lint-visualizer test-visualizer bench-visualizer dist-visualizer

lint: lint-visualizer
test: test-visualizer
dist: dist-visualizer

visualizer: visualizer-site
	$(JS_BIN)/vite preview $(VISUALIZER)

visualizer-wasm: $(JS_TOOLS)
	$(call wasm-module,simulator,$(VISUALIZER_OUT)/wasm,$(SHRINK))
	$(call wasm-module,advisor,$(VISUALIZER_OUT)/wasm,$(SHRINK))

visualizer-site: visualizer-wasm
	$(JS_BIN)/vite build $(VISUALIZER)

# lint-javascript runs biome. The page's types need those of the modules.
lint-visualizer: visualizer-wasm
	$(JS_BIN)/tsc -p $(VISUALIZER)

test-visualizer: programs visualizer-site chromium fixtures
	node --test --test-reporter=spec $(VISUALIZER)/tests/*.test.mjs

bench-visualizer: visualizer-site chromium
	node $(VISUALIZER)/tests/bench.mjs

dist-visualizer: visualizer-site
	rm -rf dist/visualizer && mkdir -p dist
	cp -R $(VISUALIZER_OUT)/site dist/visualizer
