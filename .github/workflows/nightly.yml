name: nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache/restore@v4
        with:
          path: nightly/coverage
          key: coverage-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: coverage-${{ matrix.shard }}-
      - run: scripts/nightly --time 45m --shard ${{ matrix.shard }}/4 >> "$GITHUB_STEP_SUMMARY"
      - name: Look for new values in the broken cases
        if: ${{ !cancelled() }}
        run: bin/manifestfuzz fuzz corpus/cases/*/broken --time 15m --shard ${{ matrix.shard }}/4 --corpus nightly/corpus --fail-on never
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: nightly/coverage
          key: coverage-${{ matrix.shard }}-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: |
            nightly
            !nightly/coverage
  offer:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v5
        with:
          path: nightly
      - name: Offer the new values for review
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          go build -o bin/ ./cmd/manifestfuzz
          bin/manifestfuzz corpus merge --corpus nightly/merged nightly/shard-*/corpus
          bin/manifestfuzz corpus promote --corpus nightly/merged
          git diff --quiet corpus/values.json && exit
          git switch --create "corpus/$GITHUB_RUN_ID"
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --message 'Add values that the nightly run found' corpus/values.json
          git push --set-upstream origin HEAD
          gh pr create --fill
  race:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go test -race -timeout 40m ./...
  newest:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - run: scripts/newest
