# Every field that the second release read. Later releases must read it as it is.
rules:
  expiring-token: fail
  ambient-kubectl: off
  net.deny: warn
external_rules: [net.deny]
existing: freeze
waivers:
  - rule: kubeconfig-provider
    workspace: "lab-*"
    address: provider.kubernetes
    reason: local clusters only
    owner: platform
    expires: 2099-06-30
  - {rule: net.deny, organization: acme, reason: an old network, owner: network}
overrides:
  - {workspace: prod-web, organization: acme, until: 2027-01-02T18:00:00Z, reason: an outage, owner: platform}
catalog:
  pass_through: ["acme_value*"]
  roles:
    - {name: acme_ticket, type: text, identifies: credential, unset_when_hidden: true}
  providers:
    - name: acme
      official: false
      within: kubernetes
      arguments: {endpoint: [host], kubeconfig: [config_path], acme_ticket: [ticket]}
      per_resource: false
      active_if: [kubernetes]
      default_kubeconfig: "< 2.0.0"
      exec_skips_kubeconfig: ">= 1.0.0"
      endpoint_suffices: true
      only: [acme_app, acme_template]
      offline: [data.acme_template]
      online_if: {data.acme_template: {attribute: validate}}
  platforms:
    - name: acme
      clusters: [acme_cluster]
      only_if: {acme_cluster: [{attribute: kind, matches: kubernetes}]}
      lookups: [data.acme_cluster]
      parts: ["acme_pool*"]
      api_port: 6443
      ignores_auth_map: {attribute: mode, matches: API}
      names: [name]
      scope: [region]
      endpoints: [api_url]
      secrets: [kubeconfig]
      private_when: [{attribute: private}]
      network: [firewall_id]
      access:
        - {type: acme_rule, attach: firewall_id, from_port: from, to_port: to, principal: role, when: {attribute: inbound}, unless: {attribute: disabled}}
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
