# Attacks the cluster in usurp.yaml every night, on four machines, and merges what they found.
#
# Set the repository variable USURP_URL to the address of a usurp binary for x86-64 Linux, and
# add the steps that build your system where marked.
name: usurp nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  USURP_URL: ${{ vars.USURP_URL }}
  # Commit a run's summary.json under this name to hold every night against it.
  # Until then, each night is held against the last one that was valid.
  BASELINE: usurp-baseline.json

jobs:
  attack:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - name: Install usurp
        run: |
          curl -fsSL --retry 3 -o "$RUNNER_TEMP/usurp" "${USURP_URL:?set the repository variable USURP_URL}"
          sudo install "$RUNNER_TEMP/usurp" /usr/local/bin/usurp

      # Build or install the system under test here.

      # One shard may lack evidence that another has, so the merge decides what is inconclusive (3).
      - name: Attack
        run: usurp --workload mixed --duration 20m --seed "$GITHUB_RUN_ID" --shard "$SHARD/$SHARDS" || test $? -eq 3
      - name: Pack the results
        if: ${{ !cancelled() }}
        run: tar -czf "shard-$SHARD.tgz" -C results/latest .
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.tgz
          overwrite: true
          retention-days: 3

  report:
    needs: attack
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Install usurp
        run: |
          curl -fsSL --retry 3 -o "$RUNNER_TEMP/usurp" "${USURP_URL:?set the repository variable USURP_URL}"
          sudo install "$RUNNER_TEMP/usurp" /usr/local/bin/usurp
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - name: Fetch the last valid night
        if: ${{ hashFiles(env.BASELINE) == '' }}
        uses: actions/cache/restore@v4
        with:
          path: ${{ env.BASELINE }}
          key: usurp-baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: usurp-baseline-
      - name: Merge and compare
        run: |
          for archive in shards/*.tgz; do
            mkdir "${archive%.tgz}"
            tar -xzf "$archive" -C "${archive%.tgz}"
          done
          usurp report shards/*/ --results results --baseline "$BASELINE"
          cp results/latest/summary.json "$BASELINE"
      - name: Keep this night as the baseline
        uses: actions/cache/save@v4
        with:
          path: ${{ env.BASELINE }}
          key: usurp-baseline-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: |
          cat results/latest/summary.md >> "$GITHUB_STEP_SUMMARY"
          # The upload would follow the link and store everything twice.
          rm results/latest
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results
          overwrite: true
