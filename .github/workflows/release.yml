name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      CLI_TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - name: Build the command
        run: |
          rustup target add "$CLI_TARGET"
          TARGET_CC=${{ runner.os == 'Linux' && 'musl-gcc' || 'cc' }} make dist-cli
          mkdir release
          cp LICENSE dist
          tar -czf "release/roster-$CLI_TARGET.tar.gz" -C dist bin share LICENSE
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          manylinux: auto
          args: --locked --release --strip --manifest-path bindings-py/Cargo.toml --out release
      - name: Try both
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --no-index release/*.whl
          for roster in dist/bin/roster "$RUNNER_TEMP/venv/bin/roster"; do
            "$roster" ids default=http://localhost:2380 | grep cdf818194e3a8c32
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: release

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum ./*.tar.gz ./*.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag ./*
