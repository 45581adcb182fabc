name: plangate
description: Stop Terraform changes that would lose their Kubernetes cluster or talk to the wrong one

inputs:
  plan:
    description: >-
      Output of `terraform show -json`: a file, a folder or a glob, one on each line.
      Without it, every root module in `source` is scanned.
  source:
    description: The plan's root module, the folder of roots that a folder of plans mirrors, or the folder to scan
  policy:
    description: Folders of your own Rego, separated by commas
  settings:
    description: Settings file. Take it from a checkout that the pull request cannot change.
  workspace:
    description: The name that waivers know this workspace by. The default is OWNER/REPOSITORY/its/path.
  ignore:
    description: Regular expression of paths to leave out
  output:
    description: Output format
    default: github
  sarif:
    description: File to write SARIF to. The default is in the runner's temporary folder.
  version:
    description: Release to download, such as v1.2.3. The default is the tag that the action is used at.

outputs:
  sarif:
    description: Path of the SARIF file. It is empty if nothing could be checked.
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: download
      name: Download the release
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
        RELEASES: https://github.com/plangate/plangate/releases/download
      run: |
        if [[ -z $VERSION && ! $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]]; then
          # A branch or a commit has no release. It is built once, and cached by its content.
          cd "$GITHUB_ACTION_PATH"
          content=$(find cmd internal policies runtask schema go.mod go.sum -type f | LC_ALL=C sort |
            tr '\n' '\0' | xargs -0 cat | git hash-object --stdin)
          echo "key=plangate-$RUNNER_OS-$RUNNER_ARCH-$content" >>"$GITHUB_OUTPUT"
          exit
        fi
        version=${VERSION:-$ACTION_REF}
        version=${version#v}
        case $RUNNER_OS in
          Windows) system=windows ending=zip ;;
          macOS) system=darwin ending=tar.gz ;;
          *) system=linux ending=tar.gz ;;
        esac
        case $RUNNER_ARCH in
          ARM64) processor=arm64 ;;
          *) processor=amd64 ;;
        esac
        archive=plangate_${version}_${system}_$processor.$ending
        cd "$(mktemp -d)"
        curl -fsSL --retry 3 -O "$RELEASES/v$version/$archive" -O "$RELEASES/v$version/checksums.txt"
        sum=$(openssl dgst -sha256 -r "$archive")
        if ! grep -qxF "${sum%% *}  $archive" checksums.txt; then
          echo "::error::$archive does not match the release's checksums.txt"
          exit 3
        fi
        if [[ $ending == zip ]]; then unzip -q "$archive"; else tar -xzf "$archive"; fi
        rm "$archive"
        mv plangate* "$RUNNER_TEMP"

    - id: cache
      if: steps.download.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/plangate
        key: ${{ steps.download.outputs.key }}
    - if: steps.download.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - id: build
      if: steps.download.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/plangate" ./cmd/plangate
    # A cache that is saved at the end of the job is not saved when the check fails.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/plangate
        key: ${{ steps.download.outputs.key }}

    - id: check
      name: Check
      shell: bash
      env:
        PLAN: ${{ inputs.plan }}
        SARIF: ${{ inputs.sarif }}
        PLANGATE_SOURCE: ${{ inputs.source }}
        PLANGATE_POLICY: ${{ inputs.policy }}
        PLANGATE_SETTINGS: ${{ inputs.settings }}
        PLANGATE_WORKSPACE: ${{ inputs.workspace }}
        PLANGATE_IGNORE: ${{ inputs.ignore }}
        PLANGATE_OUTPUT: ${{ inputs.output }}
      run: |
        work=$(mktemp -d "$RUNNER_TEMP/plangate-XXXXXX")
        sarif=${SARIF:-$work/plangate.sarif}
        rm -f "$sarif"
        files=(--output-file "sarif=$sarif" --output-file "markdown=$work/summary.md")
        if [[ -n $PLAN ]]; then
          # The bash of macOS has no globstar, and takes ** for *.
          shopt -s globstar 2>/dev/null || true
          # Each line is one pattern. One that matches nothing stays as it is, and is refused.
          IFS=$'\n'
          plans=($PLAN)
          command=(test "${files[@]}" -- "${plans[@]}")
        else
          command=(scan --recursive "${files[@]}" -- "${PLANGATE_SOURCE:-.}")
        fi
        status=0
        "$RUNNER_TEMP/plangate" "${command[@]}" || status=$?

        if [[ -f $sarif ]]; then
          echo "sarif=$sarif" >>"$GITHUB_OUTPUT"
        fi
        if [[ -f $work/summary.md ]]; then
          # GitHub drops a summary of more than 1 MiB. The failures come first.
          head -c 1000000 "$work/summary.md"
          [[ $(wc -c <"$work/summary.md") -le 1000000 ]] || printf '\n\nThe rest is in the log.\n'
        else
          printf '## plangate\n\nNothing could be checked. The log gives the cause.\n'
        fi >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
