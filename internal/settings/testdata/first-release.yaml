# Every field that the first release read. Later releases must read it as it is.
rules:
  expiring-token: fail
  ambient-kubectl: off
  net.deny: warn
external_rules: [net.deny]
existing: warn
waivers:
  - rule: kubeconfig-provider
    workspace: "lab-*"
    address: provider.kubernetes
    reason: local clusters only
    owner: platform
    expires: 2099-06-30
catalog:
  platforms:
    - name: acme
      clusters: [acme_cluster]
      only_if: {acme_cluster: [{attribute: kind, matches: kubernetes}]}
      lookups: [data.acme_cluster]
      names: [name]
      scope: [region]
      endpoints: [api_url]
      secrets: [kubeconfig]
      private_when: [{attribute: private}]
      network: [firewall_id]
      access:
        - {type: acme_rule, attach: firewall_id, principal: role, when: {attribute: inbound}, unless: {attribute: disabled}}
  modules:
    - sources: [app.terraform.io/acme/cluster/aws]
      versions: ">= 1.0.0"
      telltales: [manage_auth]
      any_revision: true
      defaults: {manage_auth: true}
      resources:
        - {address: aws_eks_cluster.this, arguments: {name: var.name}}
        - {address: kubernetes_config_map.auth, when: var.manage_auth}
        - {address: helm_release.addon, when_any: "enable_*", except: [enable_logs]}
      providers: {kubernetes: {host: aws_eks_cluster.this.endpoint}}
      outputs: {endpoint: aws_eks_cluster.this.endpoint}
