# A tag such as v0.1.0 publishes binaries for people who have no Rust.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The oldest runners, because a binary needs at least the glibc that it was built with.
        os: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo build --release --locked
      - name: Try it from an empty folder
        run: |
          cd "$(mktemp -d)"
          "$GITHUB_WORKSPACE/target/release/usurp" --workload partition
      - run: install -D target/release/usurp "dist/usurp-$(uname -m)-linux"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum usurp-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes usurp-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
