# What `plangate split` needs to move workloads to a new root module.

# A resource that workloads merely use stays with the cluster. These go with the workloads, if nothing else needs them.
belongings:
  # Values that are generated, pauses, and the policies and keys of an identity.
  types: [random_*, tls_*, htpasswd_password, bcrypt_hash, time_*, local_file, local_sensitive_file,
          aws_iam_policy, aws_iam_access_key, google_service_account_key, azuread_application_password]
  # What a workload acts as. One that is in aws-auth, or that configures a provider, stays.
  identities: [aws_iam_role, aws_iam_user, google_service_account, azurerm_user_assigned_identity]
  # What gives an identity its rights, and goes wherever that goes.
  grants: [aws_iam_role_policy, aws_iam_role_policy_attachment, aws_iam_user_policy, aws_iam_user_policy_attachment,
           aws_eks_pod_identity_association, google_*_iam_member, google_service_account_iam_binding,
           azurerm_role_assignment, azurerm_federated_identity_credential, azurerm_key_vault_access_policy]
  # Pauses and commands. One that waits for a workload follows it, so that the order holds. A command that
  # workloads merely use stays, since nothing shows what it makes.
  steps: [time_sleep, null_resource, terraform_data]
  # Lookups of what a workload makes. One that waits for a workload follows it, with all that reads it.
  lookups: [data.aws_lb, data.aws_lbs, data.aws_alb, data.aws_elb, data.aws_lb_listener, data.aws_lb_target_group,
            data.aws_resourcegroupstaggingapi_resources, data.azurerm_lb, data.google_compute_backend_service,
            data.google_compute_network_endpoint_group, data.digitalocean_loadbalancer, data.external, data.http]
  # The same as `types`, for the modules that the catalogue describes, by their source.
  modules: "(?i)modules/iam-(role-for-service-accounts|assumable-role-with-oidc|eks-role|policy)|eks-pod-identity|eks-iam-role"

# What has another value in each run, so that two roots cannot share it.
generated_anew: [ephemeral.random_*, ephemeral.tls_private_key, ephemeral.aws_secretsmanager_random_password]

# What cannot be made again as it was. If one must move, because it takes a value from a workload, the README says so.
types_with_data: "(_|^)(db|rds|sql|mssql|mysql|postgresql|database|redis|elasticache|memorydb|dynamodb|cosmosdb|docdb|\
  neptune|redshift|spanner|bigtable|alloydb|opensearch|elasticsearch|msk|mq|mongodbatlas)_\\w*\
  (instance|cluster|database|server|table|replication_group|cache|account|domain|broker)$|\
  _(database|dataset|bucket|file_system|filestore_instance|storage_account|storage_container|storage_share|disk|volume|\
  kms_key|crypto_key|vault|zone|repository|registry|queue|topic|stream|secret|log_group|eip|public_ip|address)$"
modules_with_data: "(?i)(^|[^a-z])(rds|sql|elasticache|dynamodb|bucket|storage|gcs|efs|kms|ecr|sqs|secrets?|zones?)([^a-z]|$)"

# Resources whose object is a file on the runner, named by `filename`.
file_writers: [local_file, local_sensitive_file]

# The attributes of data sources that hold a token which expires, and so must never be an output. Where a resource
# has the same attribute, the patch reads it from that data source, which it finds by the resource's `name`.
tokens:
  data.aws_eks_cluster_auth: [token]
  data.digitalocean_kubernetes_cluster: [kube_config]
  data.google_client_config: [access_token]
  data.google_service_account_access_token: [access_token]

# Attributes that their provider marks as sensitive, on the resource and on the data source of a type.
sensitive_attributes:
  aws_db_instance: [password]
  aws_iam_access_key: [secret, ses_smtp_password_v4]
  aws_rds_cluster: [master_password]
  aws_secretsmanager_secret_version: [secret_string, secret_binary]
  aws_ssm_parameter: [value]
  azuread_application_password: [value]
  azuread_service_principal_password: [value]
  azurerm_key_vault_secret: [value]
  azurerm_kubernetes_cluster: [kube_config, kube_config_raw, kube_admin_config, kube_admin_config_raw]
  azurerm_storage_account: [primary_access_key, secondary_access_key, primary_connection_string]
  digitalocean_kubernetes_cluster: [kube_config]
  google_secret_manager_secret_version: [secret_data]
  google_service_account_key: [private_key]
  google_sql_user: [password]
  random_bytes: [base64, hex]
  random_password: [result, bcrypt_hash]
  tls_private_key: [private_key_pem, private_key_openssh, private_key_pem_pkcs8]

# Attributes that no provider is known to mark, as a dotted path without indexes. For an attribute that is in neither
# list, the patch asks Terraform.
plain_attribute: >-
  ^(?:(?:\w+_)?(?:arn|name)|id|(?:vpc|subnet|zone|key|account|project|security_group|unique|client|principal|tenant|object)_id|hex|b64_url|reader_endpoint|primary_endpoint_address|private_ip_address|email|member|endpoint|address|ip_address|public_ip|port|location|region|project|version|bucket|cidr_block|fqdn|self_link|repository_url|oidc_issuer_url|node_resource_group|certificate_authority\.data|identity\.oidc\.issuer|master_auth\.cluster_ca_certificate|vpc_config\.\w+|(?:kubelet_)?identity\.\w+_id|public_key_(?:pem|openssh)|cert_pem)$

# The same for the outputs of modules that are not downloaded.
plain_outputs:
  - source: terraform-aws-modules/
    outputs: "(^|_)(arns?|ids?|name|subnets|cidr_block)$|^cluster_(endpoint|version|certificate_authority_data|oidc_issuer_url)$|^oidc_provider$"
  - source: terraform-google-modules/
    outputs: "(^|_)(names?|id|location|region|email|self_link)$"

# Attributes that are sets, as a type and a dotted path without indexes.
set_attribute: >-
  ^aws_.*\.(subnet_ids|(vpc_)?security_group_ids|public_access_cidrs|domain_validation_options)$|^google_container_.*\.node_locations$

# A state holds no output whose value is null, so the new root must allow for a missing one. These are always set.
never_null: "^(id|arn|name|email|host|endpoint|cluster_(name|arn|endpoint|version))$|certificate_authority|ca_certificate"

# Recipes that take the workloads out of a module which the user cannot edit. `value`, `when` and `body` are Go
# templates between <% and %>, over the methods of the lifter in internal/split/graph.
replacements:
  - source: &eks "terraform-aws-modules/(eks/aws|terraform-aws-eks)"
    has: kubernetes_config_map_v1_data.aws_auth
    file: aws_auth.tf
    switches: {create_aws_auth_configmap: "false", manage_aws_auth_configmap: "false"}
    defaults: {create: "true", create_aws_auth_configmap: "false", manage_aws_auth_configmap: "false"}
    takes:
      - aws_auth_accounts
      - aws_auth_fargate_profile_pod_execution_role_arns
      - aws_auth_node_iam_role_arns_non_windows
      - aws_auth_node_iam_role_arns_windows
      - aws_auth_roles
      - aws_auth_users
    locals:
      - name: aws_auth_node_roles
        comment: The roles with which nodes join the cluster. The workloads root puts them in aws-auth.
        stays: true
        value: |
          concat(
          [for arn in distinct(compact(flatten([
          [for group in <% .Module %>.eks_managed_node_groups : group.iam_role_arn if try(group.platform, "") != "windows"],
          [for group in <% .Module %>.self_managed_node_groups : group.iam_role_arn if group.platform != "windows"],
          <%- if .Sets "aws_auth_node_iam_role_arns_non_windows" %>
          <% .Input "aws_auth_node_iam_role_arns_non_windows" %>,
          <%- end %>
          ]))) : {
          rolearn = arn
          username = "system:node:{{EC2PrivateDNSName}}"
          groups = ["system:bootstrappers", "system:nodes"]
          }],
          [for arn in distinct(compact(flatten([
          [for group in <% .Module %>.eks_managed_node_groups : group.iam_role_arn if try(group.platform, "") == "windows"],
          [for group in <% .Module %>.self_managed_node_groups : group.iam_role_arn if group.platform == "windows"],
          <%- if .Sets "aws_auth_node_iam_role_arns_windows" %>
          <% .Input "aws_auth_node_iam_role_arns_windows" %>,
          <%- end %>
          ]))) : {
          rolearn = arn
          username = "system:node:{{EC2PrivateDNSName}}"
          groups = ["eks:kube-proxy-windows", "system:bootstrappers", "system:nodes"]
          }],
          [for arn in distinct(compact(flatten([
          [for profile in <% .Module %>.fargate_profiles : profile.fargate_profile_pod_execution_role_arn],
          <%- if .Sets "aws_auth_fargate_profile_pod_execution_role_arns" %>
          <% .Input "aws_auth_fargate_profile_pod_execution_role_arns" %>,
          <%- end %>
          ]))) : {
          rolearn = arn
          username = "system:node:{{SessionName}}"
          groups = ["system:bootstrappers", "system:nodes", "system:node-proxier"]
          }],
          )
      - name: aws_auth_data
        comment: Who may reach the cluster.
        value: |
          {
          mapRoles = yamlencode(<% if .Sets "aws_auth_roles" %>concat(local.<% .Name "aws_auth_node_roles" %>, <% .List "aws_auth_roles" %>)<% else %>local.<% .Name "aws_auth_node_roles" %><% end %>)
          mapUsers = yamlencode(<% .List "aws_auth_users" %>)
          mapAccounts = yamlencode(<% .List "aws_auth_accounts" %>)
          }
    workloads:
      - address: kubernetes_config_map.aws_auth
        when: ['<% .Input "create" %>', '<% .Input "create_aws_auth_configmap" %>']
        body: |
          metadata {
          name = "aws-auth"
          namespace = "kube-system"
          }

          data = local.<% .Name "aws_auth_data" %>

          # This resource only makes sure that the map exists.
          lifecycle {
          ignore_changes = [data, metadata[0].labels, metadata[0].annotations]
          }
      - address: kubernetes_config_map_v1_data.aws_auth
        when: ['<% .Input "create" %>', '<% .Input "manage_aws_auth_configmap" %>']
        body: |
          metadata {
          name = "aws-auth"
          namespace = "kube-system"
          }

          data = local.<% .Name "aws_auth_data" %>
          force = true
          <%- if .Lifted "kubernetes_config_map.aws_auth" %>

          depends_on = [kubernetes_config_map.<% .Name "aws_auth" %>]
          <%- end %>
    note: &node_roles >-
      `aws-auth` is still computed from the same inputs and from the module's node roles, so after you add a node group,
      apply the cluster's root and then the new one.

  - source: *eks
    has: kubernetes_config_map.aws_auth
    file: aws_auth.tf
    unless: "[\\s\"{,](iam_role_id|iam_instance_profile_name|platform|iam_path|manage_worker_iam_resources)\"?\\s*[=:]"
    switches: {manage_aws_auth: "false"}
    defaults: {create_eks: "true", manage_aws_auth: "true"}
    takes: [aws_auth_additional_labels, map_accounts, map_roles, map_users]
    workload_outputs: {config_map_aws_auth: kubernetes_config_map.aws_auth}
    locals:
      - name: aws_auth_node_roles
        comment: The roles with which nodes join the cluster. The workloads root puts them in aws-auth.
        stays: true
        value: |
          concat(
          [for arn in flatten([
          [for group in <% .Module %>.workers_asg_names : <% .Module %>.worker_iam_role_arn],
          [for group in try(<% .Module %>.node_groups, {}) : group.node_role_arn],
          ]) : {
          rolearn = arn
          username = "system:node:{{EC2PrivateDNSName}}"
          groups = tolist(["system:bootstrappers", "system:nodes"])
          }],
          [for profile in try(<% .Module %>.fargate_profile_arns, []) : {
          rolearn = <% .Module %>.fargate_iam_role_arn
          username = "system:node:{{SessionName}}"
          groups = tolist(["system:bootstrappers", "system:nodes", "system:node-proxier"])
          }],
          )
    workloads:
      - address: kubernetes_config_map.aws_auth
        when: ['<% .Input "create_eks" %>', '<% .Input "manage_aws_auth" %>']
        body: |
          metadata {
          name = "aws-auth"
          namespace = "kube-system"
          labels = <% if .Sets "aws_auth_additional_labels" %>merge(<% end %>{
          "app.kubernetes.io/managed-by" = "Terraform"
          "terraform.io/module" = "terraform-aws-modules.eks.aws"
          }<% if .Sets "aws_auth_additional_labels" %>, <% .Input "aws_auth_additional_labels" %>)<% end %>
          }

          data = {
          mapRoles = yamlencode(distinct(concat(local.<% .Name "aws_auth_node_roles" %>, <% .Input "map_roles" %>)))
          mapUsers = yamlencode(<% .Input "map_users" %>)
          mapAccounts = yamlencode(<% .Input "map_accounts" %>)
          }
    note: *node_roles

  - source: "terraform-google-modules/(kubernetes-engine/google|terraform-google-kubernetes-engine)"
    has: kubernetes_config_map_v1_data.kube_dns
    file: kube_system.tf
    defaults:
      configure_ip_masq: "false"
      ip_masq_link_local: "false"
      ip_masq_resync_interval: '"60s"'
      non_masquerade_cidrs: '["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]'
    takes: [configure_ip_masq, ip_masq_link_local, ip_masq_resync_interval, non_masquerade_cidrs, stub_domains,
            upstream_nameservers]
    locals:
      - name: stub_domains
        comment: The name servers for each private domain.
        value: |
          <% if .Sets "stub_domains" %><% .Input "stub_domains" %><% end %>
      - name: upstream_nameservers
        comment: The name servers for every other domain.
        value: |
          <% if .Sets "upstream_nameservers" %><% .Input "upstream_nameservers" %><% end %>
    workloads:
      - address: kubernetes_config_map_v1_data.kube_dns
        when: ['<% .HasItems "stub_domains" %>', '<% .IsEmpty "upstream_nameservers" %>']
        body: &kube_dns |
          metadata {
          name = "kube-dns"
          namespace = "kube-system"
          }

          data = {
          <%- if .Asks "stub_domains" %>
          stubDomains = "${jsonencode(local.<% .Name "stub_domains" %>)}\n"
          <%- end %><% if .Asks "upstream_nameservers" %>
          upstreamNameservers = "${jsonencode(local.<% .Name "upstream_nameservers" %>)}\n"
          <%- end %>
          }
          force = true
      - address: kubernetes_config_map_v1_data.kube_dns_upstream_nameservers
        when: ['<% .IsEmpty "stub_domains" %>', '<% .HasItems "upstream_nameservers" %>']
        body: *kube_dns
      - address: kubernetes_config_map_v1_data.kube_dns_upstream_nameservers_and_stub_domains
        when: ['<% .HasItems "stub_domains" %>', '<% .HasItems "upstream_nameservers" %>']
        body: *kube_dns
      - address: kubernetes_config_map.ip_masq_agent
        when: ['<% .Input "configure_ip_masq" %>']
        body: |
          metadata {
          name = "ip-masq-agent"
          namespace = "kube-system"
          labels = { maintained_by = "terraform" }
          }

          data = {
          config = format(
          "nonMasqueradeCIDRs:\n  - %s\nresyncInterval: %s\nmasqLinkLocal: %s\n",
          join("\n  - ", <% .Input "non_masquerade_cidrs" %>),
          <% .Input "ip_masq_resync_interval" %>,
          <% .Input "ip_masq_link_local" %>,
          )
          }

# How `--method import` adopts each type. The first entry that matches applies.
imports:
  - types: [kubernetes_config_map_v1_data, kubernetes_secret_v1_data, kubernetes_labels, kubernetes_annotations,
            kubernetes_env, kubernetes_node_taint]
    instead: Declare it with `force = true`. It is then created, which takes over the same fields of the live object.

  - types: [kubernetes_token_request_v1, kubernetes_certificate_signing_request, kubernetes_certificate_signing_request_v1]
    instead: Declare it as it is. It is then created, which issues a new credential.

  - types: [kubernetes_endpoint_slice_v1]
    instead: Declare it under another name in the cluster, and delete the old object with kubectl after the move.

  - types: [kubernetes_manifest]
    ids:
      - apiVersion={manifest.apiVersion},kind={manifest.kind},namespace={manifest.metadata.namespace},name={manifest.metadata.name}
      - apiVersion={manifest.apiVersion},kind={manifest.kind},name={manifest.metadata.name}
    changes: &applied_again The first apply sends the manifest to the cluster again.

  - types: ["kubernetes_*"]
    ids: ["{id}"]
    made_from: [metadata.name, metadata.namespace]
    changes: >-
      The first apply may update the resource in place, to record settings that are not in the cluster, such as
      `wait_for_rollout`, and which values are sensitive.

  - types: [helm_release]
    ids: ["{namespace}/{name}"]
    version: version
    changes: >-
      An import does not bring back `repository`, `values` or `set`, so the first apply upgrades the release. That runs
      its hooks, and changes every secret that its chart generates. The plan prints the release's current values,
      those from `set_sensitive` too.

  - types: [kubectl_manifest]
    ids: ["{api_version}//{kind}//{name}//{namespace}", "{api_version}//{kind}//{name}"]
    changes: *applied_again

  - types: [kustomization_resource]
    ids: ["{id}"]

  - types: [flux_bootstrap_git]
    ids: ["{namespace}"]

  - types: ["random_*", "tls_*", aws_iam_access_key, azuread_application_password, google_service_account_key]
    generated: true
    instead: >-
      plangate cannot import a generated value without printing it, and creating it again rotates it, with every
      secret that is made from it.

  - types: [null_resource, terraform_data, time_sleep, local_file, local_sensitive_file]
    instead: It is created again, which runs its provisioners and changes whatever is triggered by its ID.

  - types: [aws_iam_role_policy_attachment]
    ids: ["{role}/{policy_arn}"]

  - types: [aws_ssm_parameter, aws_iam_role]
    ids: ["{name}"]

  - types: [aws_iam_policy, aws_iam_role_policy, aws_iam_instance_profile, aws_route53_record, aws_eks_addon,
            aws_s3_bucket, aws_sqs_queue, aws_security_group, aws_secretsmanager_secret, aws_cloudwatch_log_group,
            "azurerm_*", google_service_account, google_dns_record_set, google_compute_address,
            google_compute_global_address]
    ids: ["{id}"]

  - types: ["*"]
    instead: >-
      plangate does not know its import ID. If the provider's documentation gives one, add an `import` block. If not,
      check that creating it again leaves the live object alone.

# The providers, by version, that take their connection as an object and not as a block.
object_syntax: {helm: ">= 3.0.0", flux: ">= 0.0.0"}
