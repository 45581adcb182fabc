# Resources that pass on what they are given. The tracer looks through them.
carriers:
  - null_resource
  - terraform_data
  - time_sleep
  - time_static
  - local_file
  - local_sensitive_file
  - data.external
  - data.http
  - data.local_file
  - data.local_sensitive_file
  - data.null_data_source
  - data.remote_file
  - data.template_file

# Data sources that read another state's outputs.
other_states: [data.terraform_remote_state, data.tfe_outputs]

# Data sources whose token lasts an hour or less. Ephemeral resources are opened
# again for the apply, so they are not listed.
short_lived:
  - data.aws_eks_cluster_auth
  - data.google_client_config
  - data.google_service_account_access_token

# Data sources that give the identity of whoever runs Terraform.
runner_identities: [data.aws_caller_identity, data.aws_iam_session_context]

# Attributes that hold an address. Used where a plan hides which argument a
# reference feeds.
endpoint_attribute: "(^|_)(ip|ips|ipv4|ipv6|host|hostname|endpoint|fqdn|dns|url|address|server|kube_?config)(_|$)"

# The exec flags that name a cluster.
cluster_flags: [--cluster-name, --cluster-id, -i]

# A resource whose type matches this is taken for a cluster if a data source of
# the same provider turns it into an endpoint.
cluster_hint: "_(cluster|k8s|kubernetes)(_v[0-9]+)?$"

# A module whose source matches this may well hold a cluster or workloads.
module_hint: "(?i)(^|[^a-z])(eks|gke|aks|oke|rke2?|k3s|k8s|kube[a-z]*|helm|talos|argo-?cd|flux)([^a-z]|$)"

# How a provisioner's commands touch the default kubeconfig. Each pattern is
# tried on each simple command.
commands:
  - tool: kubectl
    matches: '^(\S*[/\\])?kubectl(\.exe)?\s'
    unless: '--kubeconfig|kubectl(\.exe)?\s+(kustomize|completion|version\s+--client)'
  - tool: helm
    matches: '^(\S*[/\\])?helm(\.exe)?\s(.*\s)?(install|upgrade|uninstall|delete|rollback|status|list|ls|history|test|get)(\s|$)'
    unless: '--kubeconfig|helm(\.exe)?\s+(repo|plugin|template|dependency|dep|registry|search|show)\s'
  - tool: aws eks update-kubeconfig
    matches: '^(\S*/)?aws\s.*\bupdate-kubeconfig'
    unless: '--kubeconfig|--dry-run'
    rewrites: true
  - tool: gcloud container clusters get-credentials
    matches: '^(\S*/)?gcloud\s.*\bget-credentials'
    rewrites: true
  - tool: az aks get-credentials
    matches: '^(\S*/)?az\s+aks\s+get-credentials'
    unless: '\s(--file|-f)[\s=]'
    rewrites: true
  - tool: doctl kubernetes cluster kubeconfig save
    matches: '^(\S*/)?doctl\s.*\bkubeconfig\s+save'
    rewrites: true
  - tool: a write to ~/.kube/config
    matches: '(>\s*|^(cp|mv|scp|tee|install|ln)\s(.*\s)?)"?(~|\$\{?HOME\}?)/\.kube/config"?\s*$'
    rewrites: true
    always: true
