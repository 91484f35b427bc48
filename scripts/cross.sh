# shellcheck shell=bash
# What the scripts that compile for another platform share. Source it after lib.sh.

# Sets `for_target` to the flags with which cargo compiles for $1. Without rustup's standard library for it, cargo
# builds one from source: the compiler's own, else conda-forge's, which is installed in RUST_SRC_PREFIX.
choose_target() {
  for_target=(--target "$1")
  [ ! -d "$(rustc --print target-libdir --target "$1")" ] || return 0
  local version prefix library=lib/rustlib/src/rust/library
  version=$(rustc --version | cut -d' ' -f2)
  prefix=$(rustc --print sysroot)
  [ -d "$prefix/$library" ] || prefix=${RUST_SRC_PREFIX:-$PWD/target/rust-src-$version}
  if [ ! -d "$prefix/$library" ]; then
    has micromamba || fail "the standard library for $1 is missing. Run: rustup target add $1"
    step "Installing the source of the standard library"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge --no-deps "rust-src=$version"
  fi
  export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$prefix/$library
  for_target+=("-Zbuild-std=std,panic_unwind")
}
