# plangate in the place of conftest, for Terragrunt. Start Atlantis with
# --enable-policy-checks, and put terragrunt on its PATH.
repos:
  # A project of plain Terraform says `workflow: plangate` in its atlantis.yaml. Every
  # workflow in allowed_workflows must run the gate, since a pull request picks among them.
  # Keep policy_check and custom_policy_check out of allowed_overrides.
  - id: /.*/
    workflow: plangate-terragrunt
    allowed_overrides: [workflow]
    allowed_workflows: [plangate-terragrunt, plangate]

policies:
  # Atlantis runs conftest0.66.0 from its PATH. The image makes any version plangate.
  conftest_version: 0.66.0
  owners:
    teams: [platform]
  policy_sets:
    - {name: plangate, path: /etc/plangate/policy, source: local}

workflows:
  plangate-terragrunt:
    plan:
      steps:
        # This also explains a plan that fails.
        - run: {command: plangate-workflow terragrunt plan, output: strip_refreshing}
    policy_check:
      steps:
        - run: plangate-workflow terragrunt show
        # The server's own variable wins over this one.
        - env: {name: PLANGATE_SETTINGS, value: /etc/plangate/settings.yaml}
        # Atlantis hides its variables from policy_check. These pass them on to waivers and your Rego.
        - env: {name: PLANGATE_REPOSITORY, command: 'printf %s "$BASE_REPO_OWNER/$BASE_REPO_NAME"'}
        - env: {name: PLANGATE_BRANCH, command: 'printf %s "$HEAD_BRANCH_NAME"'}
        - env: {name: PLANGATE_BASE_BRANCH, command: 'printf %s "$BASE_BRANCH_NAME"'}
        - env: {name: PLANGATE_COMMIT, command: 'printf %s "$HEAD_COMMIT"'}
        - env: {name: PLANGATE_AUTHOR, command: 'printf %s "$PULL_AUTHOR"'}
        - env: {name: PLANGATE_TERRAFORM_WORKSPACE, command: 'printf %s "$WORKSPACE"'}
        - policy_check:
            extra_args: [--comment]
    apply:
      steps:
        # Atlantis checks no project when one fails to plan or is locked. This refuses such a plan.
        - run: plangate guard --settings "${PLANGATE_SETTINGS:-/etc/plangate/settings.yaml}"
        - run: plangate-workflow terragrunt apply
    import:
      steps:
        - run: plangate-workflow terragrunt import
    state_rm:
      steps:
        - run: plangate-workflow terragrunt state-rm

  plangate:
    plan:
      steps:
        - init
        # This is Atlantis's own plan step, and also explains a plan that fails.
        - run: {command: plangate-workflow terraform plan, output: strip_refreshing}
    policy_check:
      steps:
        - show
        # The server's own variable wins over this one.
        - env: {name: PLANGATE_SETTINGS, value: /etc/plangate/settings.yaml}
        # Atlantis hides its variables from policy_check. These pass them on to waivers and your Rego.
        - env: {name: PLANGATE_REPOSITORY, command: 'printf %s "$BASE_REPO_OWNER/$BASE_REPO_NAME"'}
        - env: {name: PLANGATE_BRANCH, command: 'printf %s "$HEAD_BRANCH_NAME"'}
        - env: {name: PLANGATE_BASE_BRANCH, command: 'printf %s "$BASE_BRANCH_NAME"'}
        - env: {name: PLANGATE_COMMIT, command: 'printf %s "$HEAD_COMMIT"'}
        - env: {name: PLANGATE_AUTHOR, command: 'printf %s "$PULL_AUTHOR"'}
        - env: {name: PLANGATE_TERRAFORM_WORKSPACE, command: 'printf %s "$WORKSPACE"'}
        - policy_check:
            extra_args: [--comment]
    apply:
      steps:
        # Atlantis checks no project when one fails to plan or is locked. This refuses such a plan.
        - run: plangate guard --settings "${PLANGATE_SETTINGS:-/etc/plangate/settings.yaml}"
        - apply
