name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      # --init reaps the processes that jobs leave. The tests make mount and network namespaces.
      options: --init --privileged
    steps:
      - run: apt-get update -qq && apt-get install -qq --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v6
      - run: .ci/run
      - name: The generated reference is committed
        run: git -c safe.directory="$PWD" diff --exit-code -- docs

  containers:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        release: [bookworm, trixie, forky]
    steps:
      - uses: actions/checkout@v6
      - run: make test-docker RELEASE=${{ matrix.release }}
