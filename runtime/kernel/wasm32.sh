# To be sourced: selects a Rust that has the wasm32 target. The kernel's bytes depend on the compiler,
# so it is one version: from rustup if that has it, or else from conda-forge.
version=1.96.0
if rustup "+$version" target list --installed 2>/dev/null | grep -qx wasm32-unknown-unknown; then
  export RUSTUP_TOOLCHAIN=$version
elif command -v micromamba >/dev/null; then
  toolchain="${XDG_CACHE_HOME:-$HOME/.cache}/skillc/rust-$version"
  [ -x "$toolchain/bin/cargo" ] ||
    micromamba create -q -y -p "$toolchain" -c conda-forge "rust=$version" "rust-std-wasm32-unknown-unknown=$version"
  PATH="$toolchain/bin:$PATH"
else
  echo "run: rustup toolchain install $version --target wasm32-unknown-unknown" >&2
  exit 2
fi
