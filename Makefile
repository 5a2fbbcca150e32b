# Each target first installs the Debian or Ubuntu packages that it needs and that are missing.

export CARGO_TARGET_DIR ?= $(CURDIR)/target
export PATH := $(PATH):$(CARGO_TARGET_DIR)/tools/bin
export PYTHON := $(CARGO_TARGET_DIR)/venv/bin/python
export SCREENWARP := $(CARGO_TARGET_DIR)/release/screenwarp
export PREFIX DESTDIR
# A file name is text: make must not expand it, and the shell reads it from the environment.
override INPUT := $(value INPUT)
export INPUT

CARGO_FLAGS := --release --locked
PACKAGES := --workspace --exclude screenwarp-fuzz
SCRIPTS := .ci/run $(wildcard scripts/*)
PYTHON_FILES := $(wildcard benches/*.py examples/*.py)

.PHONY: build demo test test-page test-camera test-latest test-arm lint bench bench-gpu gpu-kit soak fuzz gallery reference
.PHONY: install uninstall deb check-install python node

build:
	@scripts/setup build run
	cargo build $(CARGO_FLAGS)

# Warps the file INPUT, or else a scene of our own.
demo: build
	@scripts/demo

test test-page test-camera test-latest: export G_DEBUG := fatal-criticals

test:
	@scripts/setup build run test
	cargo test $(CARGO_FLAGS) $(PACKAGES)

# The page of `tune`, in Chromium.
test-page: node
	@scripts/setup build run test page
	cargo test $(CARGO_FLAGS) $(PACKAGES) --test command --no-run
	node --test crates/panel/tests/page.test.js

# `live` under Debian's kernel in QEMU, and beside PipeWire. Emulation takes every core, so one test runs at a time.
test-camera:
	@scripts/setup build run test camera
	cargo test $(CARGO_FLAGS) $(PACKAGES) --test camera -- --test-threads=1

# The same tests, on a much newer GStreamer, Mesa and FFmpeg. That GStreamer has neither GES nor facedetect.
test-latest:
	@scripts/setup build run test
	@scripts/latest true
	cargo test $(CARGO_FLAGS) $(PACKAGES) --config 'target."cfg(unix)".runner = "scripts/latest"' \
		--lib --test element --test steady -- --skip editing_timeline --skip facedetect_leads_it_across_the_frame
	scripts/test-latest-ffmpeg

test-arm:
	@scripts/setup build arm
	scripts/test-arm

lint: python node
	@scripts/setup build lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test camera -- -D warnings
	cargo clippy --locked --package screenwarp --no-default-features --features static -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --lib $(PACKAGES)
	shellcheck $(SCRIPTS)
	"$$PYTHON" -m ruff check --no-cache $(PYTHON_FILES)
	"$$PYTHON" -m ruff format --no-cache --check $(PYTHON_FILES)
	"$$PYTHON" -m mypy --cache-dir "$$CARGO_TARGET_DIR/mypy" --strict $(PYTHON_FILES)
	cd crates/panel && npx biome check --error-on-warnings && npx tsc

bench: python node bench-gpu
	@scripts/setup bench
	"$$PYTHON" -m pip install --quiet --disable-pip-version-check --requirement benches/requirements.txt
	cargo bench --locked --bench speed --bench render
	node crates/panel/benches/latency.js

bench-gpu:
	@scripts/setup build run test
	xvfb-run --auto-servernum cargo bench --locked --bench shader_cost --bench gpu

# The GPU benchmark with its libraries, for a machine that has neither Rust nor GStreamer.
gpu-kit:
	@scripts/setup build test tools
	@scripts/gpu-kit

# On the GPU nearly every change compiles a shader, so there are fewer of them.
soak:
	@scripts/setup build test soak
	cargo bench --locked --bench batch_soak
	cargo bench --locked --bench soak -- backend=cpu 100000 100000
	cargo bench --locked --bench soak -- backend=gpu 5000 100000
	cargo bench --locked --bench soak \
		--config 'target."cfg(unix)".runner = "valgrind --quiet --error-exitcode=1"' \
		-- backend=cpu 3000 3000

# Needs a nightly toolchain.
fuzz:
	@scripts/setup build
	command -v cargo-fuzz || cargo install --locked --root "$$CARGO_TARGET_DIR/tools" cargo-fuzz
	cargo +nightly fuzz run --fuzz-dir .fuzz keyframes -- -dict=.fuzz/keyframes.dict -max_total_time=120
	cargo +nightly fuzz run --fuzz-dir .fuzz formula -- -dict=.fuzz/formula.dict -max_total_time=120

gallery: build
	@scripts/gallery

# Rewrites docs/element.md from the element's properties.
reference:
	WRITE_REFERENCE=1 cargo test $(CARGO_FLAGS) --test element manual::

# Under sudo there is seldom a cargo, and root must not own the build folder.
install: $(if $(SUDO_USER),,build)
	@scripts/install install

uninstall:
	@scripts/install uninstall

deb: build
	@scripts/setup tools
	command -v cargo-deb || cargo install --locked --root "$$CARGO_TARGET_DIR/tools" cargo-deb
	PREFIX=/usr DESTDIR="$$CARGO_TARGET_DIR/release/stage" scripts/install install
	install -D "$$CARGO_TARGET_DIR/release/libgstscreenwarp.so" --target-directory \
		"$$CARGO_TARGET_DIR/release/stage$$(pkg-config --variable=pluginsdir gstreamer-1.0)"
	cargo deb --locked --no-build
	rm --recursive -- "$$CARGO_TARGET_DIR/release/stage"

check-install:
	@scripts/setup build run test tools
	@scripts/check-install

python:
	@scripts/setup python
	test -x "$$PYTHON" || python3 -m venv "$$CARGO_TARGET_DIR/venv"
	"$$PYTHON" -m pip install --quiet --disable-pip-version-check --requirement requirements.txt

node:
	@command -v npm >/dev/null || scripts/setup node
	npm --prefix crates/panel ci --no-audit --no-fund --loglevel=error
