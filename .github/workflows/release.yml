# A tag such as v0.1.0 makes a draft release with the binaries, the VS Code extensions and the npm package.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  native:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-14]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup update stable
      - run: npm ci && npm run package
        working-directory: editors/vscode
      - name: Try the binary, and gather the files
        run: |
          test "$(target/release/skillc --version)" = "skillc ${GITHUB_REF_NAME#v}"
          target/release/skillc test examples
          name="$GITHUB_REF_NAME-$(rustc --print host-tuple)"
          mkdir -p staged out
          cp LICENSE editors/vscode/dist/skillc staged
          tar -czf "out/skillc-$name.tar.gz" -C staged .
          cp editors/vscode/skillguard.vsix "out/skillguard-$name.vsix"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: out

  npm:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install 1.96.0 --profile minimal --target wasm32-unknown-unknown
      - run: npm ci && npm pack
        working-directory: compiler/js
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: compiler/js/*.tgz

  draft:
    needs: [native, npm]
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./* ../SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
