# For an engine's repository, as .github/workflows/truestep.yml. It takes truestep's wheel from the folder wheels/.
# On a runner with a GPU the same steps check the engine there.
name: truestep
on: [push, pull_request]

permissions:
  contents: read

env:
  ENGINE: mujoco-warp
  MODEL: humanoid # a scene of truestep's library, or a model in the repository

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # The dot is the engine.
      - run: pip install . wheels/truestep-*-abi3-*.whl
      - run: python -m truestep.adapters "$ENGINE" "$MODEL" --steps 100 --reproducers reproducers --report summary.md
      - if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v7
        with:
          name: reproducers
          path: reproducers
