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
  # In custom mode Atlantis does not run these sets. It gives the output of the first
  # step that prints to the first set, that of the second to the second, and so on.
  # A set with no step of its own is not checked.
  policy_sets:
    - {name: plangate, path: /etc/plangate/policy, source: local}

workflows:
  plangate:
    plan:
      steps:
        - init
        # This is Atlantis's own plan step, and also explains a plan that fails.
        - run: {command: plangate-workflow terraform plan, output: strip_refreshing}
    policy_check:
      steps:
        # Keep this step and its set first. If anything prints before it, its findings go to
        # another set's owners, or to no set, and then they do not stop an apply. For that
        # reason it runs `show` itself, and keeps what `show` logs out of a passing result.
        - run: plangate-workflow terraform check -p /etc/plangate/policy
        # A further set takes a further step, in the order of policy_sets:
        # - run: plangate-workflow terraform check -p /policies/tags --skip-builtins-for /policies/tags
    apply:
      steps:
        # Atlantis checks no project when one fails to plan or is locked. This refuses such a plan.
        - run: plangate guard --settings "${PLANGATE_SETTINGS:-/etc/plangate/settings.yaml}"
        - apply
