BINARY := target/release/helix-wasm-host
GUEST_FLAGS := --locked --target wasm32-wasip2 --target-dir ../target/wasm
PYTHON := target/python/bin/python
# The benchmark's peers are large, and no test needs them.
NPM_LOCKS := $(wildcard package-lock.json examples/*/package-lock.json playground/*/package-lock.json \
	tests/*/package-lock.json tests/*/*/package-lock.json)
NODE_MODULES := $(NPM_LOCKS:package-lock.json=node_modules)
DIST := helix-wasm-host-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(shell rustc --print host-tuple)

.PHONY: help build guests run test test-all lint dist bench bench-wide stress soak fuzz deny wasm-target

help: ## List these commands
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 12

build: guests ## Build target/release/helix-wasm-host, and the example and test guests as target/guests/NAME.wasm
	cargo build --release --locked

# Named beside the built-in guests, the two examples get the same features, and so share their build of the SDK.
run: wasm-target ## Serve the examples on loopback, with the playground; no key is needed
	cargo build --release --locked
	cd guests && cargo build --release -p agent -p documents -p echo -p form $(GUEST_FLAGS)
	@mkdir -p target/guests && cp $(addprefix target/wasm/wasm32-wasip2/release/,echo.wasm form.wasm) target/guests
	$(BINARY) serve --config examples/helix.yaml --playground

test: guests ## Run the tests that need only Rust
	cargo test --locked
	cd guests && cargo test --locked --workspace --exclude documents --features helix-sdk/tool \
		--target-dir ../target/guests-native

test-all: guests $(NODE_MODULES) $(PYTHON) ## Run the tests that need Node, Python, Chromium, servers or a real model
	cargo test --locked --test e2e -- --ignored --skip install::
	@# By itself, since its builds would starve the other tests' guests.
	cargo test --locked --test e2e -- --ignored install::

lint: wasm-target $(NODE_MODULES) $(PYTHON) ## Check the format, lints and types of all Rust, Python and JavaScript
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	cd guests && cargo fmt --all --check
	cd guests && cargo clippy --locked --all-targets --target-dir ../target/guests-native -- -D warnings
	cd guests && cargo clippy --package helix-sdk --all-features $(GUEST_FLAGS) -- -D warnings
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy --strict guests/python/helix templates/python/pipeline.py
	$(PYTHON) -m mypy --strict bench/*.py bench/peers/*.py
	$(PYTHON) -m mypy --strict tests/stress
	npm run lint
	npx tsc -p . && npx tsc -p guests/js

dist: build ## Pack the binary, with completions and the manual, under target/dist
	rm -rf target/dist/$(DIST) && mkdir -p target/dist/$(DIST)/completions
	cp -R $(BINARY) CHANGELOG.md LICENSE README.md deploy docs target/dist/$(DIST)
	$(BINARY) schema > target/dist/$(DIST)/helix.schema.json
	for shell in bash fish zsh; do \
		$(BINARY) completions $$shell > target/dist/$(DIST)/completions/helix-wasm-host.$$shell || exit; \
	done
	tar czf target/dist/$(DIST).tar.gz -C target/dist $(DIST)
	@echo target/dist/$(DIST).tar.gz

bench: guests bench/node_modules $(PYTHON) ## Compare with Node, CopilotKit, Pydantic AI and a plain relay; needs wrk
	cargo build --release --locked --bins --example relay
	$(PYTHON) bench/compare.py

bench-wide: build $(PYTHON) ## Time each feature on a usual input and on one ten times the size
	$(PYTHON) bench/wide.py

stress: build ## Replay the overload and fault loads against their bars
	python3 tests/stress/stress.py $(BINARY) target/guests/misbehave.wasm

soak: build ## Make a million mixed runs, and check for drift
	python3 tests/stress/stress.py $(BINARY) target/guests/misbehave.wasm --soak 1000000

fuzz: guests ## Search the parsers for longer than the tests do
	FUZZ_ROUNDS=1000000 cargo test --locked --test e2e sandbox::fuzz

deny: ## Check the dependencies' licences, sources and advisories; needs cargo-deny
	cargo deny --locked check $(CHECKS)
	cargo deny --locked --manifest-path guests/Cargo.toml --target wasm32-wasip2 check $(CHECKS)

# The built-in guests are left to the host's own build.
guests: wasm-target
	cd guests && cargo build --release --workspace --exclude agent --exclude documents $(GUEST_FLAGS)
	@mkdir -p target/guests
	@for folder in guests/examples/* guests/tests/*; do \
		name=$${folder##*/}; built=target/wasm/wasm32-wasip2/release/$$(echo $$name | tr - _).wasm; \
		cmp -s $$built target/guests/$$name.wasm || cp $$built target/guests/$$name.wasm || exit; \
	done

wasm-target:
	@test -d "$$(rustc --print target-libdir --target wasm32-wasip2)" || rustup target add wasm32-wasip2

$(NODE_MODULES) bench/node_modules: %node_modules: %package-lock.json
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund && touch node_modules

$(PYTHON): .ci/requirements.txt bench/requirements.txt
	python3 -m venv --copies target/python
	$(PYTHON) -m pip install --quiet $(addprefix --requirement=,$^)
	touch $@
