# plangate as a custom policy check. Start Atlantis with --enable-policy-checks.
repos:
  # Keep workflow, policy_check and custom_policy_check out of allowed_overrides,
  # or a pull request can switch the gate off.
  - id: /.*/
    workflow: plangate
    custom_policy_check: true

policies:
  owners:
    teams: [platform]
  policy_sets:
    - {name: plangate, path: /etc/plangate/policy, source: local}

workflows:
  plangate:
    policy_check:
      steps:
        - show
        # Keep this the only step that prints. The echo covers a missing or killed
        # binary, since Atlantis drops the output of a step that exits non-zero.
        - run: >-
            plangate test -o atlantis -p /etc/plangate/policy --settings /etc/plangate/settings.yaml
            --workspace "$BASE_REPO_OWNER/$BASE_REPO_NAME/$REPO_REL_DIR" "$SHOWFILE"
            || echo "FAIL - plangate - 1 failure - the gate did not finish"
