# Verifies the kernels on runners that have a GPU and nvcc, in shards, and joins the results.
# Pull requests do not start it, since they would run a stranger's code on your machine.
name: GPU

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

env:
  TRUESTEP_REQUIRE_GPU: 1

jobs:
  shard:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v7
      - run: ./run verify --shard "$SHARD/$SHARDS" --json "verify-$SHARD.json"
      - if: ${{ !cancelled() }}
        run: ./run rollout humanoid --pipeline fast --steps 10000 --worlds 1024 --shard "$SHARD/$SHARDS" --json "rollout-$SHARD.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: results-${{ matrix.shard }}
          path: "*-${{ matrix.shard }}.json"

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - run: ./run report results/*.json --html report.html --markdown summary.md
      - if: ${{ !cancelled() }}
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report.html
