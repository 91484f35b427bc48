# shellcheck shell=bash
# Set-up shared by the scripts. Sourcing this moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(build-essential pkg-config libwebkit2gtk-4.1-dev)
TEST_PACKAGES=(webkit2gtk-driver chromium chromium-driver xvfb xauth xdotool fonts-dejavu-core git procps python3-venv shellcheck tzdata)

# shellcheck disable=SC2034 # The scripts use them.
case "$(uname -s)" in
Darwin) SYSTEM=macos EXE= ;;
MINGW* | MSYS* | CYGWIN*) SYSTEM=windows EXE=.exe ;;
*) SYSTEM=linux EXE= ;;
esac
# The oldest in tauri.conf.json. C code would otherwise be compiled for the macOS that builds it.
[ $SYSTEM != macos ] || export MACOSX_DEPLOYMENT_TARGET=13.3

step() { printf '\n== %s\n' "$*"; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Whether version $1 is at least $2.
at_least() { [ "$(printf '%s\n' "$2" "$1" | sort -V | head -n 1)" = "$2" ]; }

check_toolchains() {
  local rust
  rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  has cargo || fail "Rust $rust or later is needed. Install it from https://rustup.rs"
  at_least "$(rustc --version | cut -d' ' -f2)" "$rust" || fail "Rust $rust or later is needed. Run: rustup update"
  has npm || fail "Node.js 20.19 or later is needed, with npm. Install it from https://nodejs.org"
  at_least "$(node -p process.versions.node)" 20.19 || fail "Node.js 20.19 or later is needed; this is $(node --version)"
}

# Installs the Debian packages among its arguments that are missing.
install_packages() {
  local missing=() package as_root=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  step "Installing ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    has sudo || fail "install these as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Where there is no apt, says what to install.
check_system() {
  case $SYSTEM in
  macos) xcode-select -p >/dev/null 2>&1 || fail "Xcode's command line tools are needed. Run: xcode-select --install" ;;
  linux)
    { has cc && pkg-config --exists webkit2gtk-4.1; } 2>/dev/null ||
      fail "a C compiler, pkg-config and WebKitGTK 4.1's development files are needed.
  Fedora: dnf install gcc pkgconf webkit2gtk4.1-devel
  Arch:   pacman -S base-devel webkit2gtk-4.1"
    ;;
  windows) echo "On Windows the build needs Microsoft's C++ Build Tools and the WebView2 runtime." ;;
  esac
  if [ "$1" = test ]; then
    [ $SYSTEM = linux ] || fail "these tests run on Linux. Here, run: scripts/test-portable"
    for package in WebKitWebDriver chromium chromedriver Xvfb xdotool git python3 shellcheck; do
      has "$package" || fail "the tests need $package on the PATH."
    done
  fi
}

# Installs what `run` or `test` needs.
set_up() {
  check_toolchains
  if ! has apt-get; then
    check_system "$1"
  elif [ "$1" = test ]; then
    install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  else
    install_packages "${BUILD_PACKAGES[@]}"
  fi
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
    step "Installing npm packages"
    npm ci --include=dev
  fi
  if [ "$1" = test ]; then install_python_server; fi
}

# The checks are tested against a server on the Python SDK too.
install_python_server() {
  local wanted=tests/checks/requirements.txt venv=target/python
  ! cmp -s $wanted $venv/requirements.txt || return 0
  step "Installing mcp-server-time"
  python3 -m venv --clear $venv
  $venv/bin/pip install --quiet --disable-pip-version-check --requirement $wanted
  cp $wanted $venv/
}

# Builds the UI if its sources have changed, because a new build makes cargo link the window again.
build_ui() {
  local built=ui/dist/index.html
  if [ ! -f $built ] || [ -n "$(find ui package-lock.json -name dist -prune -o -name node_modules -prune -o -type f -newer $built -print)" ]; then
    step "Building the UI"
    npm run build --workspace ui
  fi
}

# Runs a command with an empty home and almost no environment. Scry edits client configs, so no test may
# see the real ones, or the variables that point to them, or an API key.
isolated() {
  local home status=0 kept=() name
  home=$(mktemp -d)
  for name in $(compgen -e | grep -E '^(PATH|LANG|TERM|CI|TMPDIR|CC|CFLAGS|PKG_CONFIG_PATH|MACOSX_DEPLOYMENT_TARGET|RUSTFLAGS|RUSTUP_.*|RUST_BACKTRACE|CARGO_(TARGET_DIR|INCREMENTAL|BUILD_.*|PROFILE_.*)|SCRY_BIN_DIR)$'); do
    kept+=("$name=${!name}")
  done
  if [ $SYSTEM = windows ]; then
    # Programs do not start there without the first few, and find the home by the rest.
    for name in $(compgen -e | grep -iE '^(SystemRoot|SystemDrive|windir|ComSpec|PATHEXT|ProgramFiles|ProgramData|TE?MP)$'); do
      kept+=("$name=${!name}")
    done
    for name in USERPROFILE= APPDATA=/AppData/Roaming LOCALAPPDATA=/AppData/Local; do
      kept+=("${name%%=*}=$(cygpath -w "$home${name#*=}")")
    done
  fi
  env -i "${kept[@]}" HOME="$home" CARGO_HOME="${CARGO_HOME:-$HOME/.cargo}" RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}" \
    SCRY_SYSTEM_ROOT="$home/system" npm_config_update_notifier=false "$@" || status=$?
  rm -rf "$home"
  return $status
}
