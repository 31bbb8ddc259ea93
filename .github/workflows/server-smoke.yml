name: Server smoke test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
    inputs:
      release:
        description: A tModLoader release tag. Empty means the latest stable one.
        default: ""

permissions:
  contents: read

jobs:
  server:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: 8.0.x
      - run: pip install .
      - name: Unpack tModLoader
        env:
          GH_TOKEN: ${{ github.token }}
          RELEASE: ${{ inputs.release }}
        run: |
          gh release download ${RELEASE:+"$RELEASE"} --repo tModLoader/tModLoader \
            --pattern tModLoader.zip --dir "$RUNNER_TEMP"
          unzip -q "$RUNNER_TEMP/tModLoader.zip" -d "$RUNNER_TEMP/tModLoader"
      - name: Run the recipe
        env:
          TMODLOADER_DIR: ${{ runner.temp }}/tModLoader
        run: tmlrun recipes/server-smoke.yaml --out results
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: server-smoke
          path: results
