name: terraform
on: pull_request

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: terraform init && terraform plan -out=tfplan
      # A failed plan usually still leaves a file, from which the gate can say why.
      - if: ${{ !cancelled() }}
        run: terraform show -json tfplan > plan.json
      - if: ${{ !cancelled() }}
        uses: plangate/plangate@main
        with:
          plan: plan.json
          workspace: ${{ github.repository }}
