# A GitHub Actions workflow that scans in four jobs, and fails on findings that ucsan.toml does not accept.
# The runners need cargo-ucsan, clang and lld.
name: ucsan
on: [push, pull_request]

permissions:
  contents: read

jobs:
  scan:
    runs-on: [self-hosted, linux, x64]
    strategy:
      fail-fast: false
      matrix:
        part: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      # With the last scan's folder, only functions whose code changed are explored.
      - uses: actions/cache@v5
        with:
          path: part${{ matrix.part }}
          key: ucsan-${{ matrix.part }}-${{ github.sha }}
          restore-keys: ucsan-${{ matrix.part }}-
      # Exit code 1 means findings, which the next job reports.
      - run: cargo ucsan scan --locked --partition hash:${{ matrix.part }}/4 --out part${{ matrix.part }} || [ $? = 1 ]
      # The hidden folder that holds the cache is left out of an artifact.
      - uses: actions/upload-artifact@v7
        with:
          name: part${{ matrix.part }}
          path: part${{ matrix.part }}

  merge:
    needs: scan
    runs-on: [self-hosted, linux, x64]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
      - run: cargo ucsan merge --deny-incomplete part1 part2 part3 part4
