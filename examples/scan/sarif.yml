# A GitHub Actions workflow that shows findings in code scanning.
# The runner needs cargo-ucsan, clang and lld. For a C project, put `--build make` for `--locked`.
name: ucsan
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  scan:
    runs-on: [self-hosted, linux, x64]
    steps:
      - uses: actions/checkout@v6
      # The output folder holds the corpus, so each scan goes on from the last.
      - uses: actions/cache/restore@v5
        with:
          path: target/ucsan
          key: ucsan-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ucsan-
      # Exit code 1 means findings, which code scanning shows. An incomplete scan fails with 4.
      - run: cargo ucsan scan --locked --time 10m --deny-incomplete --format sarif > ucsan.sarif || [ $? = 1 ]
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v5
        with:
          path: target/ucsan
          key: ucsan-${{ github.run_id }}-${{ github.run_attempt }}
      # After an incomplete scan this is skipped, so that no alert is closed for code that was not searched.
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ucsan.sarif
          category: ucsan
