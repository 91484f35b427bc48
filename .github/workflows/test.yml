name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  CARGO_PROFILE_DEV_DEBUG: "false"

jobs:
  linux:
    runs-on: ubuntu-24.04
    # Ubuntu has Chromium only as a snap. The tests look for processes that are left, so orphans must be reaped.
    container:
      image: rust:1.95-bookworm
      options: --init --shm-size=2g
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - run: rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: scripts/test
      - run: scripts/check-desktop
      - run: scripts/package-cli --from target/debug && scripts/check-install --npm

  portable:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - run: scripts/test-portable
