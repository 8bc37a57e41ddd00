name: manifestfuzz
description: Find the legal inputs that break Kubernetes manifests.
inputs:
  version:
    description: The release to run, such as v1.0.0.
    required: true
  targets:
    description: The targets, one on each line.
    default: ./...
  time:
    description: Fuzz for this long, such as 30m. Without it, the bounded check runs.
    default: ""
  shard:
    description: Do part I/N of the work.
    default: 1/1
  kube-version:
    description: The API server's version.
    default: "1.34"
  upgrade-from:
    description: The version that users have now, or a checkout that holds it. The upgrade from it is checked too.
    default: ""
  args:
    description: More arguments, one on each line.
    default: ""
  fetch:
    description: Fetch the charts and schemas that the targets need, and cache them between runs.
    default: "true"
  corpus:
    description: The folder of saved findings, which is cached between runs.
    default: testdata/manifestfuzz
  name:
    description: Tells apart two uses in one job that differ only in args.
    default: ""
  upload-sarif:
    description: "Send the report to code scanning, which needs the permissions security-events: write and actions: read."
    default: "true"
outputs:
  sarif:
    description: The report's file.
    value: ${{ runner.temp }}/manifestfuzz.sarif
  status:
    description: 0, nothing found; 1, findings; 2, could not run.
    value: ${{ steps.run.outputs.status }}
runs:
  using: composite
  steps:
    # Reports of one category replace each other. The args stay out of the name,
    # since a pull request must match the run on its base branch.
    - name: Name the report and the corpus
      id: entry
      shell: bash
      env:
        MATRIX: ${{ toJSON(matrix) }}
        TARGETS: ${{ inputs.targets }}
        KUBE_VERSION: ${{ inputs.kube-version }}
        NAME: ${{ inputs.name }}
        SHARD: ${{ inputs.shard }}
      run: |
        name=$GITHUB_JOB
        entry="$MATRIX|$TARGETS|$KUBE_VERSION|$NAME"
        [ "$entry" = 'null|./...|1.34|' ] || name+=-$(openssl dgst -sha256 -r <<< "$entry" | cut -c 1-12)
        echo "name=$name-$SHARD" >> "$GITHUB_OUTPUT"
    - name: Cache the binary and the server
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/manifestfuzz
        key: manifestfuzz-${{ runner.os }}-${{ runner.arch }}-${{ inputs.version }}-${{ inputs.kube-version }}
    - name: Restore the corpus
      uses: actions/cache/restore@v4
      with:
        path: ${{ inputs.corpus }}
        key: manifestfuzz-corpus-${{ steps.entry.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: manifestfuzz-corpus-${{ steps.entry.outputs.name }}-
    - name: Install
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
      run: |
        [ -x "$RUNNER_TEMP/manifestfuzz/bin/manifestfuzz" ] ||
          "$GITHUB_ACTION_PATH/scripts/install" "$VERSION" "$RUNNER_TEMP/manifestfuzz/bin"
    - name: Cache the charts and schemas
      if: inputs.fetch == 'true'
      uses: actions/cache@v4
      with:
        path: |
          ${{ runner.temp }}/manifestfuzz/charts
          ${{ runner.temp }}/manifestfuzz/schemas
        key: manifestfuzz-fetched-${{ steps.entry.outputs.name }}-${{ hashFiles('**/*.yaml', '**/*.yml', '**/Chart.lock') }}
        restore-keys: manifestfuzz-fetched-${{ steps.entry.outputs.name }}-
    # What cannot be fetched matters only if the run needs it, and the run then says so.
    - name: Fetch
      if: inputs.fetch == 'true'
      shell: bash
      env:
        TARGETS: ${{ inputs.targets }}
      run: |
        arguments=()
        while IFS= read -r line; do
          [ -z "$line" ] || arguments+=("$line")
        done <<< "$TARGETS"
        MANIFESTFUZZ_CACHE="$RUNNER_TEMP/manifestfuzz" "$RUNNER_TEMP/manifestfuzz/bin/manifestfuzz" fetch "${arguments[@]}" ||
          echo "::warning::manifestfuzz could not fetch all that the targets need"
    - name: Run
      id: run
      shell: bash
      env:
        TARGETS: ${{ inputs.targets }}
        TIME: ${{ inputs.time }}
        SHARD: ${{ inputs.shard }}
        KUBE_VERSION: ${{ inputs.kube-version }}
        UPGRADE_FROM: ${{ inputs.upgrade-from }}
        ARGS: ${{ inputs.args }}
        CORPUS: ${{ inputs.corpus }}
      run: |
        arguments=(check)
        [ -z "$TIME" ] || arguments=(fuzz --time "$TIME")
        [ -z "$UPGRADE_FROM" ] || arguments+=("--upgrade-from=$UPGRADE_FROM")
        while IFS= read -r line; do
          [ -z "$line" ] || arguments+=("$line")
        done <<< "$TARGETS"$'\n'"$ARGS"
        # The report quotes the targets, whose text the runner must not take for commands.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
        echo "::stop-commands::$token"
        status=0
        rm -f "$RUNNER_TEMP/manifestfuzz.sarif"
        MANIFESTFUZZ_CACHE="$RUNNER_TEMP/manifestfuzz" "$RUNNER_TEMP/manifestfuzz/bin/manifestfuzz" "${arguments[@]}" \
          --shard "$SHARD" --kube-version "$KUBE_VERSION" --corpus "$CORPUS" \
          --format sarif --output "$RUNNER_TEMP/manifestfuzz.sarif" || status=$?
        echo "::$token::"
        echo "status=$status" >> "$GITHUB_OUTPUT"
        [ ! -s "$RUNNER_TEMP/manifestfuzz.sarif" ] || echo "reported=true" >> "$GITHUB_OUTPUT"
    - name: Save the corpus
      if: inputs.time != ''
      uses: actions/cache/save@v4
      with:
        path: ${{ inputs.corpus }}
        key: manifestfuzz-corpus-${{ steps.entry.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
    - name: Upload the report
      if: inputs.upload-sarif == 'true' && steps.run.outputs.reported == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ runner.temp }}/manifestfuzz.sarif
        category: manifestfuzz-${{ steps.entry.outputs.name }}
    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.run.outputs.status }}
      run: exit "$STATUS"
