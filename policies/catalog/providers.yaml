# docs/catalogue.md describes the fields.

# What an argument can contribute to a connection. The rules see the state of each role.
roles:
  - {name: endpoint, type: text, identifies: endpoint}
  - {name: raw_kubeconfig, type: text, identifies: endpoint}
  - {name: authority, type: text, identifies: authority}
  - {name: token, type: text, identifies: credential}
  - {name: credential, type: text, identifies: credential}
  - {name: exec, type: text, identifies: credential}
  - {name: kubeconfig, type: path, identifies: credential}
  - {name: context, type: text, identifies: credential}
  - {name: load_kubeconfig, type: switch, unset_when_hidden: true}
  - {name: in_cluster, type: switch, unset_when_hidden: true}

# The providers that talk to a Kubernetes API, by the last part of their source address.
providers:
  - name: kubernetes
    official: true
    arguments: &standard
      endpoint: [host]
      authority: [cluster_ca_certificate]
      token: [token]
      credential: [client_certificate, client_key, username, password]
      exec: [exec]
      kubeconfig: [config_path, config_paths]
      context: [config_context, config_context_cluster, config_context_auth_info, config_context_user]
      load_kubeconfig: [load_config_file]
    environment: &variables
      host: [KUBE_HOST]
      cluster_ca_certificate: [KUBE_CLUSTER_CA_CERT_DATA]
      token: [KUBE_TOKEN]
      client_certificate: [KUBE_CLIENT_CERT_DATA]
      client_key: [KUBE_CLIENT_KEY_DATA]
      config_path: [KUBE_CONFIG_PATH]
      config_paths: [KUBE_CONFIG_PATHS]
      config_context: [KUBE_CTX]
      config_context_cluster: [KUBE_CTX_CLUSTER]
      config_context_auth_info: [KUBE_CTX_AUTH_INFO]
    default_kubeconfig: "< 2.0.0"
    uids:
      - types: [kubernetes_*]
        # These edit an object that they do not own, drop its UID, or never read it again.
        except:
          - kubernetes_*_v1_data
          - kubernetes_annotations
          - kubernetes_certificate_signing_request*
          - kubernetes_env
          - kubernetes_labels
          - kubernetes_manifest
          - kubernetes_node_taint
          - kubernetes_token_request*
        attribute: metadata.uid

  - name: kubernetes-alpha
    environment: *variables
    official: true
    arguments: *standard

  - name: helm
    environment: *variables
    official: true
    within: kubernetes
    arguments:
      <<: *standard
      in_cluster: [in_cluster]
    default_kubeconfig: "< 2.0.0"
    offline: [data.helm_template, data.helm_repository, helm_repository]
    online_if:
      data.helm_template: {attribute: validate, matches: "^true$"}
    # A release has no UID, but the time of its first install lasts just as long.
    uids: [{types: [helm_release], attribute: metadata.first_deployed}]

  - name: kubectl
    environment:
      <<: *variables
      config_path: [KUBE_CONFIG, KUBECONFIG, KUBE_CONFIG_PATH]
      load_config_file: [KUBE_LOAD_CONFIG_FILE]
    arguments: *standard
    default_kubeconfig: ">= 0.0.0"
    exec_skips_kubeconfig: ">= 1.13.2"
    offline:
      - data.kubectl_file_documents
      - data.kubectl_filename_list
      - data.kubectl_kustomize_documents
      - data.kubectl_path_documents
    uids: [{types: [kubectl_manifest], attribute: live_uid}]

  - name: flux
    environment: {config_path: [KUBE_CONFIG_PATH], config_paths: [KUBE_CONFIG_PATHS]}
    within: kubernetes
    arguments: *standard
    offline: [data.flux_install, data.flux_sync]
    modes:
      - {versions: "< 0.25.0", chosen_by: [host, config_path, config_paths, config_context], arguments: *standard}

  - name: kustomization
    environment: {kubeconfig_path: [KUBECONFIG_PATH], context: [KUBECONFIG_CONTEXT]}
    arguments:
      raw_kubeconfig: [kubeconfig_raw]
      kubeconfig: [kubeconfig_path]
      context: [context]
      in_cluster: [kubeconfig_incluster]
    default_kubeconfig: "< 0.5.0"
    offline: [data.kustomization, data.kustomization_build, data.kustomization_overlay]
    uids: [{types: [kustomization_resource], attribute: id}]

  # With server_addr it talks to Argo CD, and its own config_path and context
  # belong to the Argo CD command line.
  - name: argocd
    environment: *variables
    active_if: [core, port_forward, port_forward_with_namespace]
    within: kubernetes
    arguments:
      endpoint: [host]
      authority: [cluster_ca_certificate]
      token: [token]
      credential: [client_certificate, client_key, username, password]
      exec: [exec]
      kubeconfig: [config_path, config_paths]
      context: [config_context, config_context_cluster, config_context_auth_info]
    default_kubeconfig: ">= 0.0.0"
    endpoint_suffices: true
    modes:
      - chosen_by: [core]
        default_kubeconfig: ">= 0.0.0"
        advice: >-
          With `core = true` the provider ignores its `kubernetes` block. Use `server_addr`, or `port_forward` with
          that block, and sign in to Argo CD.
    uids: [{types: [argocd_application, argocd_application_set, argocd_project], attribute: metadata.uid}]

  - name: carvel
    within: kapp
    arguments: &kapp
      endpoint: [kubeconfig.server]
      raw_kubeconfig: [kubeconfig_yaml]
      authority: [kubeconfig.ca_cert]
      token: [kubeconfig.token]
      credential: [kubeconfig.client_cert, kubeconfig.client_key, kubeconfig.username, kubeconfig.password]
      kubeconfig: [kubeconfig.from_env]
      context: [kubeconfig.context]
    offline: [carvel_kbld, carvel_ytt, data.carvel_kbld, data.carvel_ytt]

  # The name that carvel had before.
  - name: k14s
    within: kapp
    arguments: *kapp
    offline: [k14s_kbld, k14s_ytt, data.k14s_kbld, data.k14s_ytt]

  - name: cilium
    arguments:
      raw_kubeconfig: [config_content]
      kubeconfig: [config_path]
      context: [context]
    base64_document: true
    default_kubeconfig: ">= 0.0.0"
    advice: >-
      Set `config_content` to a base64-encoded kubeconfig document that you build from a data source that looks up the
      cluster it uses today.

  - name: helmfile
    per_resource: true
    arguments:
      kubeconfig: [kubeconfig, environment_variables.KUBECONFIG]
      context: [kubecontext]
    default_kubeconfig: ">= 0.0.0"
    only: [helmfile_release, helmfile_release_set]
    advice: >-
      This provider connects only through a kubeconfig file. Move the releases to the helm provider, or give it a file
      that this run writes and ask the gate's operator for a waiver.

  - name: kubevirt
    arguments: *standard
    default_kubeconfig: ">= 0.0.0"

  # Its context selects within the kubeconfig that the resource itself carries.
  - name: k8sconnect
    per_resource: true
    within: cluster
    arguments:
      endpoint: [host]
      raw_kubeconfig: [kubeconfig]
      authority: [cluster_ca_certificate]
      token: [token]
      credential: [client_certificate, client_key]
      exec: [exec]
    offline: [data.k8sconnect_yaml_scoped, data.k8sconnect_yaml_split]

  # banzaicloud/k8s and ericchiang/k8s have this one resource. metio/k8s only renders YAML.
  - name: k8s
    arguments:
      <<: *standard
      raw_kubeconfig: [kubeconfig_content]
      kubeconfig: [config_path, kubeconfig]
      context: [config_context, config_context_cluster, config_context_auth_info, kubeconfig_context]
    default_kubeconfig: ">= 0.0.0"
    only: [k8s_manifest]
