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
          # Each runner builds for itself. scripts/npm_packages.py has the same list.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: The tag is the crate's version, and cargo-binstall can find the release
        run: |
          grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -qx "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" Cargo.toml
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/package.sh dist --release
      - name: Do the main job with the binary that ships
        run: |
          python -m pip install dist/*.whl
          scripts/demo.sh trustcheck
      # Every runner makes the npm package that picks a binary. One copy is enough.
      - if: matrix.target != 'x86_64-unknown-linux-gnu'
        run: rm "dist/agent-trustcheck-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.whl *.tgz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag -- *
        env:
          GH_TOKEN: ${{ github.token }}

  # It runs only once both registries name this workflow as a trusted publisher, and the variable is set.
  publish:
    needs: draft
    if: vars.PUBLISH_PACKAGES == 'true'
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: mkdir wheels && mv -- *.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
      - uses: actions/setup-node@v4
        with:
          node-version: "24"
      - name: Publish the binaries, and then the package that depends on them
        run: |
          for package in ./agent-trustcheck-{linux,darwin,win32}-*.tgz "./agent-trustcheck-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish "$package"
          done
