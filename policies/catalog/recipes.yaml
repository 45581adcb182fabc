# How a provider reaches a cloud's cluster without a kubeconfig. `plangate fix` and a split
# by import write these, and findings advise them. Values are HCL, in which <cluster>
# stands for the lookup or the cluster's own resource.

# Keyed by platform.
recipes:
  eks:
    provider: aws
    type: aws_eks_cluster
    # What a finding says about credentials.
    advice: Take the token from an ephemeral `aws_eks_cluster_auth`, or run `aws eks get-token` with `exec`.
    host: <cluster>.endpoint
    # Certificates and keys are given in base64.
    authority: <cluster>.certificate_authority[0].data
    # Attributes that stand for the cluster as its name does.
    aliases: [arn, id]
    # The forms of context that name a cluster. Each named group is an argument of the
    # lookup if `arguments` lists it. The guard is a postcondition that keeps the rest.
    arguments: [name]
    contexts:
      - pattern: '^arn:[^:]+:eks:(?P<region>[^:]+):[^:]+:cluster/(?P<name>[^/]+)$'
        guard: self.arn == <context>
        # A reference with such a name holds this form, even if its value is not known.
        reference: '(?i)(eks|cluster)_arn\W*$'
      - pattern: '^[^@]+@(?P<name>[^.]+)\.(?P<region>[^.]+)\.eksctl\.io$'
        guard: split(":", self.arn)[3] == <region>
    # The version from which a lookup can name another region than its provider's.
    region_since: 6.0.0
    # What a root with no use of the cloud's provider gets as that provider's block.
    provider_block: region = <region>
    # The credentials that a split by import writes, since they work with every version.
    portable: exec
    # The first that the root's versions allow is the default.
    credentials:
      - name: token
        issuer: {type: aws_eks_cluster_auth, arguments: "name = <cluster>.name"}
        needs: AWS credentials that may describe the cluster and that have access to it
      - name: exec
        exec:
          command: aws
          args: '"eks", "get-token", "--cluster-name", <cluster>.name, "--region", split(":", <cluster>.arn)[3]'
          # Arguments of the cloud's provider that the command must repeat, to be the same identity.
          flags: {profile: --profile, assume_role.role_arn: --role-arn}
        needs: the `aws` command, and AWS credentials that may describe the cluster and that have access to it

  gke:
    provider: google
    type: google_container_cluster
    advice: Take the token from an ephemeral `google_client_config`, or run `gke-gcloud-auth-plugin` with `exec`.
    host: '"https://${<cluster>.endpoint}"'
    authority: <cluster>.master_auth[0].cluster_ca_certificate
    arguments: [name, location, project]
    contexts:
      - pattern: '^gke_(?P<project>[^_]+)_(?P<location>[^_]+)_(?P<name>[^_]+)$'
      - pattern: '^projects/(?P<project>[^/]+)/(?:locations|zones)/(?P<location>[^/]+)/clusters/(?P<name>[^/]+)$'
    portable: exec
    credentials:
      - name: token
        issuer: {type: google_client_config}
        needs: Google credentials that may get the cluster and that have access to it
      - name: exec
        exec: {command: gke-gcloud-auth-plugin}
        needs: "`gcloud` with `gke-gcloud-auth-plugin`, signed in as an identity that has access to the cluster"

  aks:
    provider: azurerm
    type: azurerm_kubernetes_cluster
    advice: Take the client certificate and key from its `kube_config` or, with Entra ID, run `kubelogin` with `exec`.
    host: <cluster>.kube_config[0].host
    authority: <cluster>.kube_config[0].cluster_ca_certificate
    arguments: [name, resource_group_name]
    contexts:
      - pattern: '(?i)^/subscriptions/(?P<subscription>[^/]+)/resourceGroups/(?P<resource_group_name>[^/]+)/providers/Microsoft.ContainerService/managedClusters/(?P<name>[^/]+)$'
        guard: lower(self.id) == lower(<context>)
    provider_block: "subscription_id = <subscription>\nfeatures {}"
    portable: certificate
    credentials:
      # Source does not show whether a cluster uses Entra ID. If it does, the certificate is empty.
      - name: auto
        since: 3.0.0
        certificate: &certificate <cluster>.kube_config[0].client_certificate
        key: &key <cluster>.kube_config[0].client_key
        exec:
          command: kubelogin
          args: &kubelogin '"get-token", "--login", "azurecli", "--server-id", "6dae42f8-4368-4678-94ff-3960e28e3630"'
          when: length(<cluster>.azure_active_directory_role_based_access_control) > 0
        document: kube_config_raw
        needs: >-
          Azure credentials that may list the cluster's user credentials and, if the cluster uses Entra ID,
          `kubelogin` and a signed-in `az`
      - name: certificate
        certificate: *certificate
        key: *key
        needs: Azure credentials that may list the cluster's user credentials, and a cluster that does not use Entra ID
      - name: exec
        exec: {command: kubelogin, args: *kubelogin}
        needs: "`kubelogin`, and an `az` that is signed in as an identity with access to the cluster"
      # Only a cluster with Entra ID has a separate administrator's certificate.
      - name: admin
        certificate: try(<cluster>.kube_admin_config[0], <cluster>.kube_config[0]).client_certificate
        key: try(<cluster>.kube_admin_config[0], <cluster>.kube_config[0]).client_key
        # A context with this ending, or a kubeconfig with this content, uses these credentials today.
        suffix: -admin
        document: kube_admin_config_raw
        needs: Azure credentials that may list the cluster's admin credentials

  digitalocean:
    provider: digitalocean
    type: digitalocean_kubernetes_cluster
    advice: Take the token from its `kube_config`, or run `doctl` with `exec`.
    host: <cluster>.endpoint
    authority: <cluster>.kube_config[0].cluster_ca_certificate
    arguments: [name]
    contexts:
      - pattern: '^do-(?P<region>[a-z]{3}[0-9])-(?P<name>.+)$'
        guard: self.region == <region>
    # Its provider is not in Terraform's default namespace, so the root must have it already.
    needs_provider: true
    portable: exec
    credentials:
      - name: token
        token: <cluster>.kube_config[0].token
        document: kube_config[0].raw_config
        needs: a DigitalOcean token that may read the cluster's credentials
      - name: exec
        exec:
          command: doctl
          args: '"kubernetes", "cluster", "kubeconfig", "exec-credential", "--version=v1beta1", <cluster>.id'
        needs: the `doctl` command, signed in

# The data sources for a token that are ephemeral resources too, from a version of their provider on.
issuers:
  aws_eks_cluster_auth:
    since: 5.84.0
    # The commands that get the same kind of token, and the arguments of the cloud's provider
    # with which it would be somebody else's.
    commands: [aws, aws-iam-authenticator]
    identity: [profile, assume_role, assume_role_with_web_identity, access_key, shared_credentials_files]
    # Such a command is sure to find the provider's credentials.
    shares_credentials: true
  google_client_config:
    since: 7.10.0
    commands: [gke-gcloud-auth-plugin]
    identity: [credentials, access_token, impersonate_service_account]
  google_service_account_access_token: {since: 6.13.0}

# What a kubeconfig's file, or a context, may be called beside its cluster's name.
file_names:
  prefix: '^\.?(kube[-_]?)?config[-_.]'
  suffix: '([-_.](kube[-_]?)?config)?(\.(ya?ml|conf|cfg))?$'
context_names:
  prefix: '^[^@]+@'
  suffix: '[-_](context|ctx)$'

# Contexts and files of a cluster on the machine that runs Terraform.
local_contexts: '(^|[/.])(minikube|docker-(for-)?desktop|rancher-desktop|orbstack|colima|microk8s)($|[-/.])|^(kind|k3d)-|/k3s\.yaml$'

# A kubeconfig that is made from one of these runs a command, unless it is given an issuer's token.
exec_documents: [data.oci_containerengine_cluster_kube_config, aws_eks_cluster, data.aws_eks_cluster]
