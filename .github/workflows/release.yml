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
  build:
    strategy:
      matrix:
        include:
          # The container, not the runner, sets the oldest glibc that the binary runs on. docs/install.md states it.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "rust:1.95.0-bookworm" }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: "rust:1.95.0-bookworm" }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      NAME: trustcheck-${{ github.ref_name }}-${{ matrix.target }}
      # The binary must not depend on a libgit2 that the runner happens to have.
      LIBGIT2_NO_PKG_CONFIG: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95.0 --profile minimal
      - run: cargo +1.95.0 build --release --locked
      - name: Do the main job with the binary that ships
        run: scripts/demo.sh target/release/trustcheck
      - name: Need no glibc newer than 2.36
        if: runner.os == 'Linux'
        run: |
          newest=$(objdump -T target/release/trustcheck | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1)
          printf '%s\n' "$newest" GLIBC_2.36 | sort --check -V
      - run: scripts/archive.sh target/release "dist/$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag -- *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
