name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      # The CPU build of torch is a tenth of the size of the default one.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      # Lets the tests download the benchmarks that they score.
      ASPECTRA_TEST_DOWNLOADS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: .ci/run

  # The base install's tests on the other systems. This job has not been run yet.
  base:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - run: pip install ".[cuda,parquet,spss]" hypothesis openpyxl pandas pytest xlwt
      - run: >-
          pytest tests/analysis tests/cli tests/jobs tests/model tests/results tests/summary
          tests/system tests/tables tests/text
