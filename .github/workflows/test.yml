name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # The browser and PostgreSQL come from Debian's packages.
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: git config --system --add safe.directory '*'
      - run: bash .ci/run

  quick:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python scripts/demo.py
      - run: python scripts/test.py --quick
        env:
          PYTHONUTF8: "1" # For the tests' own files. The step above runs without it.
        continue-on-error: ${{ matrix.system == 'windows-latest' }} # Some tests assume POSIX modes and sh.
