# The default level of each rule, in the order that `plangate rules` lists them.
levels:
  - {rule: same-state-cluster, level: fail}
  - {rule: kubeconfig-provider, level: fail}
  - {rule: unconfigured-provider, level: fail}
  - {rule: unstable-connection, level: fail}
  - {rule: cluster-teardown, level: fail}
  - {rule: errored-plan, level: fail}
  - {rule: expiring-token, level: warn}
  - {rule: conflicting-auth, level: warn}
  - {rule: removed-exec-api, level: warn}
  - {rule: unordered-access, level: warn}
  - {rule: crossed-clusters, level: warn}
  - {rule: ambient-kubectl, level: warn}
  - {rule: untraced-connection, level: warn}
