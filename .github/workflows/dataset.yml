# Scrapes what is new, validates and reduces on LLVM's nightly build, and publishes. See docs/batch-job.md.
name: dataset

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

# The lock works within one machine; this keeps two runners from the same store.
concurrency:
  group: dataset

env:
  MLIRBUGS_DATA: mlirbugs-data
  SOURCE: github fixes
  LLVM: nightly
  RUN_OPTIONS: --reduce
  KEEP_BUILDS: 7
  PUBLISH_OPTIONS: ${{ vars.PUBLISH_OPTIONS }}

jobs:
  dataset:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: pip install --constraint constraints.txt '.[hub]'

      # Ubuntu 24.04 denies ordinary users the namespaces that bubblewrap needs.
      - name: Let the sandbox work
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update
          sudo apt-get install --yes bubblewrap

      - name: Restore the newest store
        uses: actions/cache/restore@v5
        with:
          path: mlirbugs-data/store.sqlite*
          key: store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: store-

      - name: Scrape, validate, reduce and prune
        id: job
        timeout-minutes: 300 # leaves time to save the store, from which the next run resumes
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          if [ -f overrides.toml ]; then install -D overrides.toml "$MLIRBUGS_DATA/overrides.toml"; fi
          read -ra arguments <<< "$SOURCE $RUN_OPTIONS"
          mlirbugs run "${arguments[@]}" --llvm "$LLVM"
          mlirbugs prune --keep "$KEEP_BUILDS"

      - name: Save the store
        if: always() && hashFiles('mlirbugs-data/store.sqlite') != ''
        uses: actions/cache/save@v5
        with:
          path: mlirbugs-data/store.sqlite*
          key: store-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Prepare the attachment
        id: attachment
        run: |
          read -ra options <<< "$PUBLISH_OPTIONS"
          mlirbugs publish attachment/dataset "${options[@]}"
          cp "$MLIRBUGS_DATA/summary.json" attachment

      - name: Attach the dataset and the summary to this run
        uses: actions/upload-artifact@v6
        with:
          name: dataset
          retention-days: 7
          path: attachment

      - name: Publish
        id: publish
        if: vars.DATASET_TARGET != ''
        env:
          TARGET: ${{ vars.DATASET_TARGET }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: |
          read -ra options <<< "$PUBLISH_OPTIONS"
          mlirbugs publish "$TARGET" "${options[@]}"
