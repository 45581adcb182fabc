name: terraform
on: pull_request

permissions:
  contents: read
  security-events: write

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      # A failed plan usually still leaves a file, from which the gate can say why.
      - run: |
          status=0
          for root in envs/*/; do
            terraform -chdir="$root" init && terraform -chdir="$root" plan -out=tfplan || status=1
            terraform -chdir="$root" show -json tfplan >"$root/plan.json" || status=1
          done
          exit "$status"
      - id: plangate
        if: ${{ !cancelled() }}
        uses: plangate/plangate@main # pin a release's tag
        with:
          plan: envs/*/plan.json
      - if: ${{ !cancelled() && steps.plangate.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.plangate.outputs.sarif }}
