# Runs .ci/run, which holds every check, on each push and pull request.
name: ci

on: [push, pull_request]

permissions:
  contents: read

# A newer push to a branch makes the run on the older one pointless.
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    container:
      # .ci/run installs Debian's packages, and so has to be root on Debian.
      # The image's Rust is the workspace's `rust-version`.
      image: rust:1.95-bookworm
      # Tests stop whole process groups, and an init process reaps what that orphans.
      # The real agents run in namespaces of their own, which a container may not make by default.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          # .ci/run has Cargo clone this checkout, which needs the whole history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      # With no environment named, this only puts micromamba on PATH.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Add what the image lacks
        run: |
          rustup component add clippy rustfmt
          apt-get update -q
          apt-get install -qy python3-venv
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
        env:
          # A runner's disk is small, and nothing is built twice.
          CARGO_INCREMENTAL: "0"
