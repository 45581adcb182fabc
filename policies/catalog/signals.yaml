# What the tracer knows of resources and names that belong to no one platform.

# Resources that only pass on what they are given, or make up a harmless value.
# The tracer looks through them, and does not take them for a cluster.
pass_through:
  - null_resource
  - terraform_data
  - time_*
  - random_*
  - local_file
  - local_sensitive_file
  - aws_secretsmanager_secret_version
  - aws_ssm_parameter
  - azurerm_key_vault_secret
  - azurerm_resource_group
  - azurecaf_name
  - google_secret_manager_secret_version
  - vault_generic_secret
  - vault_kv_secret*
  - data.external
  - data.http
  - data.local_file
  - data.local_sensitive_file
  - data.null_data_source
  - data.remote_file
  - data.template_file

# Resources that stand in front of a cluster that exists without them: a registration,
# a gateway, a private endpoint or a name in DNS. The tracer follows their arguments.
fronts:
  - google_gke_hub_*
  - google_container_attached_cluster
  - google_compute_service_attachment
  - google_dns_record_set
  - azurerm_arc_kubernetes_*
  - azurerm_kubernetes_fleet_member
  - azurerm_private_endpoint
  - azurerm_dns_*_record
  - azurerm_private_dns_*_record
  - aws_route53_record
  - aws_vpc_endpoint
  - cloudflare_record
  - cloudflare_dns_record
  - cloudflare_tunnel*
  - cloudflare_zero_trust_*
  - digitalocean_record
  - oci_bastion_session
  - oci_dns_rrset
  - akp_cluster
  - argocd_cluster
  - boundary_target
  - castai_*_cluster
  - rafay_import_cluster
  - rancher2_cluster
  - spectrocloud_cluster_import
  - sdm_resource
  - teleport_kube_cluster
  - twingate_resource
  - vault_kubernetes_auth_backend_config
  - vault_kubernetes_secret_backend

# Workloads that can make a cluster, as Cluster API and vcluster do. One is taken for the
# cluster if a Kubernetes data source that refers to it, or waits for it, gives an endpoint.
cluster_makers:
  - argocd_application*
  - carvel_kapp
  - helm_release
  - helmfile_release*
  - k8s_manifest
  - k8sconnect_object
  - kubectl_manifest
  - kubernetes_deployment*
  - kubernetes_job*
  - kubernetes_manifest
  - kubernetes_stateful_set*
  - kustomization_resource

# Attributes that repeat an argument of another name.
repeats_argument:
  terraform_data: {output: input}
  data.null_data_source: {outputs: inputs}

# The arguments by which a cluster's part, such as a node group, names its cluster.
cluster_arguments: [cluster, cluster_id, cluster_name, kubernetes_cluster_id, k8s_cluster_id, kube_id]

# Data sources that read another state's outputs.
other_states: [data.terraform_remote_state, data.tfe_outputs]

# Resources that write a file on the runner, and data sources that read one.
files:
  local_file: &file {path: filename, content: [content, content_base64, sensitive_content, source]}
  local_sensitive_file: *file
  data.local_file: {path: filename}
  data.local_sensitive_file: {path: filename}

# Data sources whose token lasts an hour or less, with the attribute that holds
# it. Ephemeral resources are opened again for the apply, so they are not listed.
short_lived:
  data.aws_eks_cluster_auth: token
  data.google_client_config: access_token
  data.google_service_account_access_token: access_token

# Data sources that run a program while planning, with the argument that holds
# its command line. A token from one is taken to be short-lived.
programs:
  data.external: program

# Actions that run a command on the runner, with the arguments that make up its command line.
actions:
  local_command: [config.command, config.arguments]

# Data sources that give the identity of whoever runs Terraform, and their
# attributes that say nothing of who that is.
runner_identities: [data.aws_caller_identity, data.aws_iam_session_context]
shared_attributes: [account_id]

kubeconfig:
  folder: '(^|[/\\])\.kube[/\\]'
  # An underscore stands for a part of a path that is not known.
  default: '^(~|_|\$\{?HOME\}?|%USERPROFILE%|/root|(/home|/Users|[A-Za-z]:[/\\]Users)[/\\][^/\\]+)[/\\]\.kube[/\\]config$'
  # A file with such a name holds a certificate or a key, wherever it lies.
  certificate: '\.(pem|crt|cert|key)$'
  cache: '\.kube[/\\]([^/\\]*-)?cache([/\\]|$)'
  # A plan hides locals and functions, so its source is read for any provider with such an argument.
  argument: '(?i)kube|(^|_)(config|path|file)s?($|_)'
  sections: {clusters: cluster, contexts: context, users: user}
  printed_by: '\bkubectl\s+config\s+view\b|\.kube/config\b'

exec:
  api_version: api_version
  removed_api: '/v1alpha1$'
  arguments: args
  # The flags that name a cluster, and those that tell apart clusters of one name.
  name_flags: [--cluster-name, --cluster-id, --cluster, -i]
  scope_flags: {--region: region}
  # The flags with which a command chooses another identity than the runner's.
  identity_flags: '^(--role|-r$|--profile|--impersonate|--account)'

# The aws-auth ConfigMap, by the types that can manage it. Nodes and people lose
# their way into an EKS cluster when it is deleted.
auth_map:
  kubernetes_config_map: &auth_map
    - {attribute: metadata.name, matches: "^aws-auth$"}
    - {attribute: metadata.namespace, matches: "^kube-system$"}
  kubernetes_config_map_v1: *auth_map
  kubernetes_config_map_v1_data: *auth_map
  kubernetes_manifest:
    - {attribute: manifest.kind, matches: "^ConfigMap$"}
    - {attribute: manifest.metadata.name, matches: "^aws-auth$"}
  kubectl_manifest:
    - {attribute: kind, matches: "^ConfigMap$"}
    - {attribute: name, matches: "^aws-auth$"}
  kustomization_resource:
    - {attribute: manifest, matches: &is_config_map '\bkind"?\s*:\s*["'']?ConfigMap\b'}
    - {attribute: manifest, matches: &is_named_aws_auth '\bname"?\s*:\s*["'']?aws-auth["'']?\s*([,}\n]|$)'}
  k8s_manifest:
    - {attribute: content, matches: *is_config_map}
    - {attribute: content, matches: *is_named_aws_auth}
  k8sconnect_object:
    - {attribute: yaml_body, matches: *is_config_map}
    - {attribute: yaml_body, matches: *is_named_aws_auth}

# Attributes that hold an address. Used where a plan hides which argument a
# reference feeds.
endpoint_attribute: "(^|_)(ip|ips|ipv4|ipv6|host|hostname|endpoint|fqdn|dns|url|address|server|kube_?config)(_|$)"
# Attributes that hold a file's path, and so no address.
path_attribute: "(^|_)(path|paths|file|filename)(_|$)"

# A resource whose type matches this is taken for a cluster if a data source of
# the same provider turns it into an endpoint.
cluster_hint: "_(cluster|k8s|kubernetes)(_v[0-9]+)?$"

# A module whose source matches this may well hold a cluster or workloads.
module_hint: "(?i)(^|[^a-z])(eks|gke|aks|oke|rke2?|k3s|k8s|kube[a-z]*|helm|talos|argo-?cd|flux)([^a-z]|$)"
