WASM := target/wasm/wasm32-wasip2/release
NPM_FOLDERS := $(dir $(shell git ls-files '*package-lock.json' 2>/dev/null))

.PHONY: help build guests run test test-all lint wasm-target

help: ## List these commands
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 12

build: guests ## Build target/release/helix-wasm-host, and every guest as target/guests/NAME.wasm
	cargo build --release --locked

guests: wasm-target
	cd guests && cargo build --release --target wasm32-wasip2 --target-dir ../target/wasm \
		--workspace --exclude agent --exclude documents
	@mkdir -p target/guests
	@for folder in guests/examples/* guests/tests/*; do \
		name=$${folder##*/}; built=$(WASM)/$$(echo $$name | tr - _).wasm; \
		cmp -s $$built target/guests/$$name.wasm || cp $$built target/guests/$$name.wasm || exit; \
	done

run: build ## Serve the examples on loopback; no key is needed
	target/release/helix-wasm-host serve --config examples/helix.yaml

test: guests ## Run the tests that need only Rust
	cargo test --locked
	cd guests && cargo test --locked --target-dir ../target/guests-native

test-all: guests $(addsuffix node_modules,$(NPM_FOLDERS)) ## Run the tests that need Node, Python, Chromium, servers or a real model
	cargo test --locked -- --ignored

%/node_modules: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund && touch node_modules

wasm-target:
	@test -d "$$(rustc --print target-libdir --target wasm32-wasip2)" || rustup target add wasm32-wasip2
