# plangate in the place of conftest. Start Atlantis with --enable-policy-checks.
repos:
  # Keep workflow, policy_check and custom_policy_check out of allowed_overrides,
  # or a pull request can switch the gate off.
  - id: /.*/
    workflow: plangate

policies:
  # Atlantis runs conftest0.66.0 from its PATH, and downloads the real one if
  # that is missing. The image links that name to plangate.
  conftest_version: 0.66.0
  owners:
    teams: [platform]
  policy_sets:
    - {name: plangate, path: /etc/plangate/policy, source: local}

workflows:
  plangate:
    policy_check:
      steps:
        - show
        # A pull request can choose PROJECT_NAME and WORKSPACE, so waivers must not rest on them.
        - env:
            name: PLANGATE_WORKSPACE
            command: printf '%s' "$BASE_REPO_OWNER/$BASE_REPO_NAME/$REPO_REL_DIR"
        - policy_check:
            extra_args: [--settings, /etc/plangate/settings.yaml]
