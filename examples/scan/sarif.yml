# A GitHub Actions workflow that shows findings in code scanning.
# The runner needs cargo-ucsan, clang and lld; set the label to that of yours.
name: ucsan
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  scan:
    runs-on: [self-hosted, ucsan]
    steps:
      - uses: actions/checkout@v4
      # Exit code 1 means findings, which code scanning shows.
      - run: cargo ucsan scan --locked --format sarif > ucsan.sarif || [ $? = 1 ]
      - uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: ucsan.sarif
