# What `plangate split` needs to move workloads to a new root module.
# docs/contributing.md describes the fields.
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

  - types: ["kubernetes_*"]
    ids: ["{id}"]
    made_from: [metadata.name, metadata.namespace]

  - types: [helm_release]
    ids: ["{namespace}/{name}"]

  - types: [kubectl_manifest]
    ids: ["{api_version}//{kind}//{name}//{namespace}", "{api_version}//{kind}//{name}"]

  - types: [kustomization_resource]
    ids: ["{id}"]

  - types: [flux_bootstrap_git]
    ids: ["{namespace}"]

  - types: ["*"]
    instead: >-
      plangate does not know its import ID. If the provider's documentation gives one, add an `import` block. If not,
      check that creating it again leaves the live object alone.

# The providers, by version, that take their connection as an object and not as a block.
object_syntax: {helm: ">= 3.0.0", flux: ">= 0.0.0"}

# How a new root reaches a cluster of each platform. Other platforms get variables.
connections:
  eks:
    lookup: aws_eks_cluster
    arguments: [name]
    host: data.aws_eks_cluster.this.endpoint
    authority: base64decode(data.aws_eks_cluster.this.certificate_authority[0].data)
    command: aws
    args: '["eks", "get-token", "--cluster-name", data.aws_eks_cluster.this.name]'

  gke:
    lookup: google_container_cluster
    arguments: [name, location, project]
    host: '"https://${data.google_container_cluster.this.endpoint}"'
    authority: base64decode(data.google_container_cluster.this.master_auth[0].cluster_ca_certificate)
    command: gke-gcloud-auth-plugin

  aks:
    lookup: azurerm_kubernetes_cluster
    arguments: [name, resource_group_name]
    host: data.azurerm_kubernetes_cluster.this.kube_config[0].host
    authority: base64decode(data.azurerm_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate)
    credentials:
      client_certificate: base64decode(data.azurerm_kubernetes_cluster.this.kube_config[0].client_certificate)
      client_key: base64decode(data.azurerm_kubernetes_cluster.this.kube_config[0].client_key)
    advice: If the cluster uses Entra ID, replace the client certificate and key with an `exec` that runs kubelogin.

  digitalocean:
    lookup: digitalocean_kubernetes_cluster
    arguments: [name]
    host: data.digitalocean_kubernetes_cluster.this.endpoint
    authority: base64decode(data.digitalocean_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate)
    command: doctl
    args: '["kubernetes", "cluster", "kubeconfig", "exec-credential", "--version=v1beta1", data.digitalocean_kubernetes_cluster.this.id]'
