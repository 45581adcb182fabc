name: plangate
description: Stop Terraform changes that would lose their Kubernetes cluster or talk to the wrong one

inputs:
  plan:
    description: Output of `terraform show -json`. Without it, every root module in `source` is scanned.
  source:
    description: The plan's root module, or the folder to scan
  policy:
    description: Folders of your own Rego, separated by commas
  settings:
    description: Settings file. Take it from a checkout that the pull request cannot change.
  workspace:
    description: The name that waivers know this workspace by
  output:
    description: Output format
    default: github

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/plangate" ./cmd/plangate
    - shell: bash
      env:
        PLAN: ${{ inputs.plan }}
        PLANGATE_SOURCE: ${{ inputs.source }}
        PLANGATE_POLICY: ${{ inputs.policy }}
        PLANGATE_SETTINGS: ${{ inputs.settings }}
        PLANGATE_WORKSPACE: ${{ inputs.workspace }}
        PLANGATE_OUTPUT: ${{ inputs.output }}
      run: |
        if [ -n "$PLAN" ]; then
          "$RUNNER_TEMP/plangate" test -- "$PLAN"
        else
          "$RUNNER_TEMP/plangate" scan --recursive -- "${PLANGATE_SOURCE:-.}"
        fi
