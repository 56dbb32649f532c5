# A nightly fuzzing campaign in four jobs, for .github/workflows/.
# ./cmd/racer is your own main package, which calls cli.Main with your scenarios.
name: fuzz
"on":
  schedule: [{cron: "17 3 * * *"}]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        index: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with: {go-version-file: go.mod}
      - run: go build -o racer ./cmd/racer
      # The run's number is the same in every shard, and new each night.
      - run: ./racer fuzz --shard ${{ matrix.index }}/4 --seed ${{ github.run_number }} --duration 20m --out results
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: results-${{ matrix.index }}
          path: results
  report:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with: {go-version-file: go.mod}
      - run: go build -o racer ./cmd/racer
      - uses: actions/download-artifact@v8
        with: {path: results}
      - run: ./racer report results --format html > racer.html
      - uses: actions/upload-artifact@v7
        if: always()
        with: {name: report, path: racer.html}
