PREFIX ?= /usr/local
CARGO ?= cargo
TARGET := $(or $(CARGO_TARGET_DIR),target)
# The manifest lies off the loader's search path, so that only `triskel run` or VK_ICD_FILENAMES selects the driver.
LIBRARIES := $(DESTDIR)$(PREFIX)/lib/triskel

.PHONY: build demo test install setup setup-build setup-test

build: setup-build
	$(CARGO) build --release --locked

demo: setup build
	$(TARGET)/release/triskel run -- $(TARGET)/release/triskel-demo

test: setup-test
	$(CARGO) test --workspace --locked

# Root seldom has Rust, so `make && sudo make install` takes what was built.
install:
	@test -x "$(TARGET)/release/triskel" && ! command -v $(CARGO) >/dev/null || $(MAKE) build
	install -D "$(TARGET)/release/triskel" "$(DESTDIR)$(PREFIX)/bin/triskel"
	install -D -m 644 -t "$(LIBRARIES)" "$(TARGET)/release/libvulkan_triskel.so" "$(TARGET)/release/libtriskel_drm_shim.so"
	sed 's|@LIBRARY@|./libvulkan_triskel.so|' icd.json.in | install -m 644 /dev/stdin "$(LIBRARIES)/triskel_icd.json"

setup-build:
	@command -v cc >/dev/null || $(call packages,build-essential)

# The Vulkan loader, and the programs that turn GLSL and assembly into SPIR-V.
setup: setup-build
	@PATH="$$PATH:/sbin" ldconfig -p | grep -q libvulkan.so.1 && command -v glslangValidator >/dev/null \
		&& command -v spirv-as >/dev/null || $(call packages,libvulkan1 glslang-tools spirv-tools)

# LLVM's assembler checks the AMD encodings.
setup-test: setup
	@command -v llvm-mc-19 >/dev/null || $(call packages,llvm-19)

SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
packages = { $(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(1); }
