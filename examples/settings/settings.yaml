# yaml-language-server: $schema=../../schema/settings.schema.json
rules:
  expiring-token: fail

existing: warn

waivers:
  - rule: kubeconfig-provider
    workspace: "lab-*"
    reason: local clusters only
    owner: platform
    expires: 2027-06-30

catalog:
  platforms:
    - name: acme
      clusters: [acme_cluster]
      lookups: [data.acme_cluster]
      names: [name]
      endpoints: [api_url]
  modules:
    - sources: [app.terraform.io/acme/cluster/aws]
      versions: ">= 1.0.0"
      defaults: {manage_auth: true}
      resources:
        - {address: aws_eks_cluster.this, arguments: {name: var.name}}
        - {address: kubernetes_config_map.auth, when: var.manage_auth}
    - sources: ["app.terraform.io/acme/network/*"]
