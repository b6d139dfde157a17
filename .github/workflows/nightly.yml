# The reference clusters are correct, so any red here is a false alarm or a bug in them.
# The workflow for users' own clusters is harness/templates/nightly.yml.
name: nightly

on:
  schedule:
    - cron: "43 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  soak:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [raft, lease]
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo run --release --locked -- --target "$TARGET" --workload mixed --duration 30m
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: |
          cat results/latest/summary.md >> "$GITHUB_STEP_SUMMARY"
          mv "$(realpath results/latest)" report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.target }}
          path: report
