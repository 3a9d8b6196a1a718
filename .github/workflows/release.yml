name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - name: Build the binary and its wheel
        run: pipx run maturin build --release --out dist
      - name: Pack the binary
        run: |
          target=$(rustc --print host-tuple)
          mkdir pack
          cp README.md LICENSE-* pack
          find target/release -maxdepth 1 \( -name mcp-cli -o -name mcp-cli.exe \) -exec cp {} pack \;
          pack/mcp-cli --version
          tar -czf "dist/mcp-cli-$target.tar.gz" -C pack .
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
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft
        env:
          GH_TOKEN: ${{ github.token }}
