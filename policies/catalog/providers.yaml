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
    default_kubeconfig: "< 2.0.0"

  - name: kubernetes-alpha
    official: true
    arguments: *standard

  - name: helm
    official: true
    within: kubernetes
    arguments:
      <<: *standard
      in_cluster: [in_cluster]
    default_kubeconfig: "< 2.0.0"
    offline: [data.helm_template, data.helm_repository, helm_repository]
    online_if:
      data.helm_template: {attribute: validate, matches: "^true$"}

  - name: kubectl
    arguments: *standard
    default_kubeconfig: ">= 0.0.0"
    exec_skips_kubeconfig: ">= 1.13.2"
    offline:
      - data.kubectl_file_documents
      - data.kubectl_filename_list
      - data.kubectl_kustomize_documents
      - data.kubectl_path_documents

  - name: flux
    within: kubernetes
    arguments: *standard
    offline: [data.flux_install, data.flux_sync]

  - name: kustomization
    arguments:
      raw_kubeconfig: [kubeconfig_raw]
      kubeconfig: [kubeconfig_path]
      context: [context]
      in_cluster: [kubeconfig_incluster]
    offline: [data.kustomization, data.kustomization_build, data.kustomization_overlay]

  # With server_addr it talks to Argo CD, and its own config_path and context
  # belong to the Argo CD command line.
  - name: argocd
    active_if: [core, port_forward, port_forward_with_namespace]
    within: kubernetes
    arguments:
      endpoint: [host]
      authority: [cluster_ca_certificate]
      token: [token]
      credential: [client_certificate, client_key, username, password]
      exec: [exec]
      context: [config_context, config_context_cluster, config_context_auth_info]
    default_kubeconfig: ">= 0.0.0"
    endpoint_suffices: true

  - name: carvel
    within: kapp
    arguments:
      endpoint: [kubeconfig.server]
      raw_kubeconfig: [kubeconfig_yaml]
      authority: [kubeconfig.ca_cert]
      token: [kubeconfig.token]
      credential: [kubeconfig.client_cert, kubeconfig.client_key, kubeconfig.username, kubeconfig.password]
      kubeconfig: [kubeconfig.from_env]
      context: [kubeconfig.context]
    offline: [carvel_kbld, carvel_ytt, data.carvel_kbld, data.carvel_ytt]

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

  # banzaicloud/k8s has this one resource. metio/k8s only renders YAML.
  - name: k8s
    arguments: *standard
    only: [k8s_manifest]
