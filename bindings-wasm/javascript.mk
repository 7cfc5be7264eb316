JS := bindings-wasm
JS_OUT := target/js
JS_PACKAGE := $(JS_OUT)/package
JS_TOOLS := $(JS)/node_modules/.package-lock.json
JS_BIN := $(JS)/node_modules/.bin

.PHONY: javascript lint-javascript test-javascript dist-javascript chromium

formatters: $(JS_TOOLS)
lint: lint-javascript
test: test-javascript
dist: dist-javascript

# $(call wasm-module,NAME,FOLDER,PASSES) builds the crate roster-wasm-NAME into FOLDER/NAME.js and NAME_bg.wasm.
# Each crate is built alone, so that it gets no feature of the core that only another needs.
# PASSES are wasm-opt's. Functions of like name have like code, so in that order the module gzips 3% smaller.
define wasm-module
	.ci/wasm-cargo build --locked -p roster-wasm-$(1) --profile wasm --target wasm32-unknown-unknown
	cargo run --locked -q -p roster-wasm-bindgen -- \
		target/wasm/wasm32-unknown-unknown/wasm/roster_wasm_$(1).wasm $(2) $(1)
	$(JS_BIN)/wasm-opt $(2)/$(1)_bg.wasm -o $(2)/$(1)_bg.wasm $(3) --reorder-functions-by-name --strip-debug
	rm $(2)/$(1)_bg.wasm.d.ts
endef

$(JS_TOOLS): $(JS)/package-lock.json
	cd $(JS) && npm ci --no-audit --no-fund
	touch $@

# The package as it is published. A link in node_modules lets tests and examples import it by name.
javascript: $(JS_TOOLS)
	rm -rf $(JS_PACKAGE)
	$(call wasm-module,library,$(JS_PACKAGE)/lib/wasm)
	$(call wasm-module,inspect,$(JS_PACKAGE)/lib/wasm)
	cp $(JS)/npm/package.json LICENSE $(JS_PACKAGE)
	cp docs/javascript.md $(JS_PACKAGE)/README.md
	$(JS_BIN)/tsc -p $(JS)
	ln -sfn ../../$(JS_PACKAGE) $(JS)/node_modules/raft-roster

lint-javascript: $(JS_TOOLS)
	cd $(JS) && npx biome ci --error-on-warnings .

# Set CHROMIUM to use a browser that is not on PATH.
chromium:
	@node $(JS)/tests/browser/chromium.mjs || { \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); [ -z "$$CHROMIUM" ] && command -v apt-get >/dev/null && \
		$$sudo apt-get update -qq && $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; }

test-javascript: dist-javascript chromium fixtures
	cd $(JS) && node --test --test-reporter=spec tests/suites/*.test.mjs tests/*.test.mjs

dist-javascript: javascript
	mkdir -p dist
	cd $(JS_PACKAGE) && npm pack --silent --pack-destination ../../../dist
