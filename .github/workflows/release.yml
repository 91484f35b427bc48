name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # No cache here: what is released is built from the tag alone.
  build:
    strategy:
      fail-fast: false
      matrix:
        # A Linux package needs the libraries of the system that built it, or later ones.
        include:
          - { runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { runner: macos-15 }
          - { runner: macos-15-intel }
          - { runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: The tag is the version in Cargo.toml
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-node@v7
        with:
          node-version: 22
          package-manager-cache: false
      - if: runner.os != 'Linux'
        run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - run: scripts/package
      - run: scripts/package-cli --from target/release
      - run: scripts/check-install --npm
      - name: Build the AppImage, and use it and the .deb
        if: runner.os == 'Linux'
        env:
          # A container cannot mount the tools, which are AppImages too.
          APPIMAGE_EXTRACT_AND_RUN: "1"
        run: |
          scripts/package --appimage --from target/release
          bash -c 'source scripts/lib.sh && set_up test'
          scripts/check-install target/package/*.deb target/package/*.AppImage
      - name: The app is signed, or macOS would call it damaged
        if: runner.os == 'macOS'
        run: codesign --verify --deep --strict target/package/Scry.app
      - uses: actions/upload-artifact@v7
        with:
          name: packages-${{ matrix.runner }}
          path: |
            target/package/*.AppImage
            target/package/*.deb
            target/package/*.dmg
            target/package/*.exe
            target/package/*.tar.gz
            target/package/*.zip
            target/package/scry-relay-*-*64-*.tgz
          if-no-files-found: error
      # Every platform makes the launcher, and Windows would drop its executable bit.
      - if: matrix.runner == 'ubuntu-24.04'
        uses: actions/upload-artifact@v7
        with:
          name: packages-launcher
          path: target/package/scry-relay-[0-9]*.tgz
          if-no-files-found: error

  # The only job that can write, and it runs none of the repository's code.
  draft:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: packages-*
          merge-multiple: true
          path: packages
      - name: Draft the release, with checksums
        working-directory: packages
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "Scry ${GITHUB_REF_NAME#v}" \
            --notes "CHANGELOG.md says what is new. SHA256SUMS has each file's checksum." ./* ../SHA256SUMS
