# A tag such as v0.1.0 makes a draft release: for each machine skillc, a wheel and the VS Code extension, and
# one npm package that holds skillc for all of them.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        # `machine` is as Node names it. On Linux, skillc is static and Zig links the Python module
        # against an old glibc, so that both run on older systems than the runner.
        include:
          - { os: ubuntu-24.04, machine: linux-x64, target: x86_64-unknown-linux-musl, maturin: --zig }
          - { os: ubuntu-24.04-arm, machine: linux-arm64, target: aarch64-unknown-linux-musl, maturin: --zig }
          - { os: macos-15, machine: darwin-arm64, target: aarch64-apple-darwin }
          - { os: macos-15-intel, machine: darwin-x64, target: x86_64-apple-darwin }
          - { os: windows-2025, machine: win32-x64, target: x86_64-pc-windows-msvc, ending: .exe }
    runs-on: ${{ matrix.os }}
    env:
      # The wheel and the extension take this one, and build none of their own.
      SKILLC_BINARY: ${{ github.workspace }}/target/${{ matrix.target }}/release/skillc${{ matrix.ending }}
      MACHINE: ${{ matrix.machine }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -q && sudo apt-get install -qy musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build skillc, and try it
        run: |
          rustup update stable
          rustup target add "$TARGET"
          cargo build --release --locked --bin skillc --target "$TARGET"
          test "$("$SKILLC_BINARY" --version)" = "skillc ${GITHUB_REF_NAME#v}"
          "$SKILLC_BINARY" test examples
          mkdir staged out
          cp LICENSE "$SKILLC_BINARY" staged
          tar -czf "out/skillc-$GITHUB_REF_NAME-$MACHINE.tar.gz" -C staged .
      - name: Build the wheel, and try it
        run: |
          pip install "maturin[zig]>=1.12,<2"
          maturin build --release ${{ matrix.maturin }} --manifest-path compiler/python/Cargo.toml --out out
          pip install out/*.whl
          skillc build examples/wallet
          python -c "import skillguard; skillguard.load('examples/wallet')"
      - name: Build the extension
        run: |
          npm ci --prefix editors/vscode
          npm run package --prefix editors/vscode
          cp editors/vscode/skillguard.vsix "out/skillguard-$GITHUB_REF_NAME-$MACHINE.vsix"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.machine }}
          path: out

  draft:
    needs: native
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/download-artifact@v6
        with:
          path: out
          merge-multiple: true
      - name: Pack the npm package
        run: |
          rustup toolchain install 1.96.0 --profile minimal --target wasm32-unknown-unknown
          for archive in out/skillc-*.tar.gz; do
            machine=$(basename "${archive#"out/skillc-$GITHUB_REF_NAME-"}" .tar.gz)
            mkdir -p "compiler/js/native/$machine"
            tar -xzf "$archive" -C "compiler/js/native/$machine"
          done
          cd compiler/js
          npm ci --ignore-scripts
          npm run build
          npm pack --ignore-scripts --pack-destination ../../out
      - working-directory: out
        run: |
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./* ../SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
