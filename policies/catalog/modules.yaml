# Stubs of popular modules, used when a module is not downloaded. The first entry
# that matches the source and the version applies, unless the call sets an input
# that only another entry's versions accept. A cluster has its real address, so
# that one waiver covers it before and after a plan. Strings under when,
# arguments, providers and outputs are HCL expressions.
# docs/catalogue.md describes the fields.
modules:
  - sources: &eks [terraform-aws-modules/eks/aws]
    versions: ">= 21.0.0"
    any_revision: true
    defaults: {create: true, name: ""}
    resources:
      - {address: aws_eks_cluster.this, when: var.create, arguments: {name: "coalesce(var.name, var.cluster_name)"}}
    outputs: &eks_outputs
      cluster_name: aws_eks_cluster.this[0].name
      cluster_id: aws_eks_cluster.this[0].id

  - sources: *eks
    versions: ">= 18.20.0, < 20.0.0"
    telltales: [create_aws_auth_configmap, manage_aws_auth_configmap]
    defaults: {create: true, create_aws_auth_configmap: false, manage_aws_auth_configmap: false}
    resources:
      - &eks_cluster {address: aws_eks_cluster.this, when: var.create, arguments: {name: var.cluster_name}}
      - &create_map {address: kubernetes_config_map.aws_auth, when: var.create && var.create_aws_auth_configmap}
      - &manage_map {address: kubernetes_config_map_v1_data.aws_auth, when: var.create && var.manage_aws_auth_configmap}
    outputs: *eks_outputs

  - sources: *eks
    versions: ">= 18.0.0"
    defaults: {create: true}
    resources: [*eks_cluster]
    outputs: *eks_outputs

  - sources: *eks
    versions: ">= 8.0.0, < 18.0.0"
    telltales: [subnets, node_groups, worker_groups, worker_groups_launch_template, manage_aws_auth, map_roles, map_users]
    defaults: {create_eks: true, manage_aws_auth: true}
    resources:
      - &old_eks_cluster {address: aws_eks_cluster.this, when: var.create_eks, arguments: {name: var.cluster_name}}
      - {address: kubernetes_config_map.aws_auth, when: var.create_eks && var.manage_aws_auth}
    outputs: *eks_outputs

  - sources: *eks
    defaults: {create_eks: true}
    resources: [*old_eks_cluster]
    outputs: *eks_outputs

  - sources: [terraform-aws-modules/eks/aws//modules/aws-auth]
    defaults: {create: true, create_aws_auth_configmap: false, manage_aws_auth_configmap: true}
    resources: [*create_map, *manage_map]

  - sources: [terraform-google-modules/kubernetes-engine/google//modules/gke-*-cluster]
    resources:
      - {address: google_container_cluster.main, arguments: {name: var.name}}

  - sources: [terraform-google-modules/kubernetes-engine/google//modules/safer-cluster*]
    defaults: {stub_domains: {}, upstream_nameservers: []}
    resources:
      - {address: module.gke.google_container_cluster.primary, arguments: {name: var.name, project: var.project_id}}
      - address: module.gke.kubernetes_config_map_v1_data.kube_dns
        when: length(var.stub_domains) + length(var.upstream_nameservers) > 0
    outputs:
      name: google_container_cluster.primary[0].name

  - sources: &gke
      - terraform-google-modules/kubernetes-engine/google
      - terraform-google-modules/kubernetes-engine/google//modules/*-cluster*
    versions: ">= 34.0.0"
    any_revision: true
    defaults: &gke_defaults {configure_ip_masq: false, stub_domains: {}, upstream_nameservers: []}
    resources:
      - &gke_cluster {address: google_container_cluster.primary, arguments: {name: var.name, project: var.project_id}}
      - {address: kubernetes_config_map.ip_masq_agent, when: var.configure_ip_masq}
      - address: kubernetes_config_map_v1_data.kube_dns
        when: &gke_dns length(var.stub_domains) + length(var.upstream_nameservers) > 0
    outputs: &gke_outputs
      name: google_container_cluster.primary[0].name

  - sources: *gke
    versions: ">= 21.0.0"
    defaults: *gke_defaults
    resources:
      - *gke_cluster
      - &gke_masq {address: kubernetes_config_map.ip-masq-agent, when: var.configure_ip_masq}
      - {address: kubernetes_config_map_v1_data.kube-dns, when: *gke_dns}
    outputs: *gke_outputs

  - sources: *gke
    versions: "> 12.4.0"
    defaults: *gke_defaults
    resources: &old_gke [*gke_cluster, *gke_masq, {address: kubernetes_config_map.kube-dns, when: *gke_dns}]
    outputs: *gke_outputs

  - sources: *gke
    defaults: *gke_defaults
    resources: *old_gke
    providers:
      kubernetes: {host: "google_container_cluster.primary[0].endpoint", load_config_file: "false"}
    outputs: *gke_outputs

  - sources: [terraform-google-modules/kubernetes-engine/google//modules/workload-identity]
    defaults: {use_existing_k8s_sa: false}
    resources:
      - {address: kubernetes_service_account_v1.main, when: "!var.use_existing_k8s_sa"}

  - sources: [terraform-google-modules/kubernetes-engine/google//modules/auth]
    resources:
      - address: data.google_container_cluster.gke_cluster
        arguments: {name: var.cluster_name, location: var.location, project: var.project_id}
      - {address: data.google_client_config.provider}
    outputs:
      token: data.google_client_config.provider[0].access_token
      kubeconfig_raw: >-
        "${data.google_container_cluster.gke_cluster[0].endpoint} ${data.google_client_config.provider[0].access_token}"

  - sources: [terraform-google-modules/kubernetes-engine/google//modules/asm]
    defaults: {mesh_management: ""}
    resources:
      - {address: kubernetes_config_map.asm_options, when: var.mesh_management != "MANAGEMENT_AUTOMATIC"}

  - sources:
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/gke-cluster*
      - github.com/terraform-google-modules/cloud-foundation-fabric//modules/gke-cluster*
    resources:
      - {address: google_container_cluster.cluster, arguments: {name: var.name, project: var.project_id}}
    outputs:
      name: google_container_cluster.cluster[0].name

  - sources: &cloudposse [cloudposse/eks-cluster/aws]
    versions: ">= 0.21.0, < 4.0.0"
    telltales: [apply_config_map_aws_auth, map_additional_iam_roles, map_additional_iam_users, kube_exec_auth_enabled]
    defaults: {enabled: null, apply_config_map_aws_auth: true}
    resources:
      - &cloudposse_cluster {address: aws_eks_cluster.default, when: var.enabled != false}
      - {address: kubernetes_config_map.aws_auth, when: var.enabled != false && var.apply_config_map_aws_auth}
    providers:
      kubernetes: {host: "aws_eks_cluster.default[0].endpoint", load_config_file: "false"}

  - sources: *cloudposse
    defaults: {enabled: null}
    resources: [*cloudposse_cluster]

  - sources: [cloudposse/helm-release/aws]
    defaults: {enabled: null}
    resources:
      - {address: helm_release.this, when: var.enabled != false}

  - sources: [cloudposse/stack-config/yaml//modules/remote-state]
    resources:
      - {address: data.terraform_remote_state.data_source}

  - sources: [claranet/aks-light/azurerm]
    resources:
      - {address: azurerm_kubernetes_cluster.main}

  - sources: [azure/aks/azurerm, azure/aks/azurerm//v4]
    defaults: {cluster_name: null}
    resources:
      - address: azurerm_kubernetes_cluster.main
        arguments: {name: var.cluster_name, resource_group_name: var.resource_group_name}

  - sources: [azure/avm-res-containerservice-managedcluster/azurerm]
    resources:
      - address: azapi_resource.this
        arguments: {name: var.name, type: '"Microsoft.ContainerService/managedClusters@"'}
    outputs:
      name: azapi_resource.this[0].name

  - sources: &blueprints
      - github.com/aws-ia/terraform-aws-eks-blueprints
      - github.com/aws-samples/aws-eks-accelerator-for-terraform
    # From 5.0.0 the repository has no module at its top.
    versions: "> 3.2.0"
    any_revision: true
    defaults: {create_eks: true}
    resources: &blueprint_resources
      - {address: module.aws_eks.aws_eks_cluster.this, when: var.create_eks, arguments: {name: var.cluster_name}}
      - {address: kubernetes_config_map.aws_auth, when: var.create_eks}

  - sources: *blueprints
    versions: ">= 3.0.0, <= 3.2.0"
    defaults: {create_eks: true}
    resources: *blueprint_resources
    providers:
      kubernetes: {host: "aws_eks_cluster.this[0].endpoint", load_config_file: "false"}

  - sources: [aws-ia/eks-blueprints-addons/aws]
    defaults: {create_kubernetes_resources: true, helm_releases: {}, enable_fargate_fluentbit: false}
    resources:
      - address: helm_release.addon
        when: var.create_kubernetes_resources
        when_any: enable_*
        except: [enable_eks_fargate, enable_fargate_fluentbit]
      - {address: helm_release.this, when: length(var.helm_releases) > 0}
      - {address: kubernetes_config_map_v1.aws_logging, when: var.create_kubernetes_resources && var.enable_fargate_fluentbit}

  - sources:
      - github.com/aws-ia/terraform-aws-eks-blueprints//modules/kubernetes-addons
      - github.com/aws-samples/aws-eks-accelerator-for-terraform//modules/kubernetes-addons
    resources:
      - {address: helm_release.addon, when_any: enable_*, except: [enable_amazon_eks_*, enable_ipv6]}

  - sources: [aws-ia/eks-blueprints-addon/aws]
    defaults: {create: true, create_release: true}
    resources:
      - {address: helm_release.this, when: var.create && var.create_release}

  - sources: [aws-ia/eks-data-addons/aws]
    resources:
      - {address: helm_release.addon, when_any: enable_*}

  - sources: [aws-ia/eks-blueprints-teams/aws]
    defaults: {namespaces: {}, create_cluster_role: true, enable_admin: false}
    resources:
      - {address: kubernetes_namespace_v1.this, when: "anytrue([for n in var.namespaces : try(n.create, true)])"}
      - {address: kubernetes_cluster_role_v1.this, when: var.create_cluster_role && !var.enable_admin}

  - sources: [gitops-bridge-dev/gitops-bridge/helm, github.com/gitops-bridge-dev/gitops-bridge-argocd-bootstrap-terraform]
    defaults: {create: true, install: true, argocd_create_install: true, cluster: null, argocd_cluster: null, apps: {}}
    resources:
      - {address: helm_release.argocd, when: var.create && var.install && var.argocd_create_install}
      - {address: helm_release.bootstrap, when: var.create && length(var.apps) > 0}
      - {address: kubernetes_secret_v1.cluster, when: var.create && (var.cluster != null || var.argocd_cluster != null)}

  - sources: [aidanmelen/eks-auth/aws]
    versions: ">= 1.0.0"
    resources:
      - {address: kubernetes_config_map_v1_data.aws_auth}

  - sources: [cookpad/eks/aws]
    versions: ">= 1.35.0"
    resources:
      - {address: aws_eks_cluster.control_plane, arguments: {name: var.name}}
      - {address: kubernetes_config_map.aws_auth}

  - sources: [dnxlabs/eks-lb-controller/aws]
    defaults: {enabled: true}
    resources:
      - {address: helm_release.lb_controller, when: var.enabled}

  - sources: [lablabs/eks-cluster-autoscaler/aws, lablabs/eks-external-dns/aws, lablabs/eks-load-balancer-controller/aws]
    defaults: {enabled: true, argo_enabled: false, argo_helm_enabled: false}
    resources:
      - {address: helm_release.this, when: var.enabled && (!var.argo_enabled || var.argo_helm_enabled)}
      - {address: kubernetes_manifest.this, when: var.enabled && var.argo_enabled && !var.argo_helm_enabled}

  - sources: [terraform-iaac/cert-manager/kubernetes]
    defaults: {create_namespace: true, cluster_issuer_create: true}
    resources:
      - {address: helm_release.cert_manager}
      - {address: kubernetes_namespace_v1.cert_manager, when: var.create_namespace}
      - {address: kubectl_manifest.cluster_issuer, when: var.cluster_issuer_create}

  - sources: [terraform-iaac/nginx-controller/helm]
    resources:
      - {address: helm_release.application}

  - sources: [terraform-module/release/helm]
    resources:
      - {address: helm_release.this, when: "try(tostring(var.app.deploy), 1) != \"false\""}

  - sources: [particuleio/kapsule/scaleway]
    resources:
      - {address: scaleway_k8s_cluster.this}

  - sources: [hcloud-k8s/kubernetes/hcloud]
    resources:
      - {address: talos_machine_bootstrap.this}

  - sources: [hcloud-talos/talos/hcloud]
    versions: ">= 2.23.0"
    defaults: {deploy_cilium: true, deploy_hcloud_ccm: true}
    resources:
      - {address: talos_machine_bootstrap.this}
      - {address: kubectl_manifest.apply_cilium, when: var.deploy_cilium}
      - {address: kubectl_manifest.apply_hcloud_ccm, when: var.deploy_hcloud_ccm}
    providers:
      kubectl: {host: "talos_machine_bootstrap.this[0].endpoint", load_config_file: "false"}

  - sources: [oracle-terraform-modules/oke/oci]
    versions: ">= 5.0.0"
    any_revision: true
    defaults: {create_cluster: true}
    resources:
      - address: module.cluster.oci_containerengine_cluster.k8s_cluster
        when: var.create_cluster
        arguments: {name: var.cluster_name}

  - sources: [oracle-terraform-modules/oke/oci]
    resources:
      - {address: module.oke.oci_containerengine_cluster.k8s_cluster}

  # Self-managed: the endpoint is that of a server in the same state.
  - sources: [kube-hetzner/kube-hetzner/hcloud]
    resources:
      - {address: module.control_planes.hcloud_server.server}

  - sources: [xunleii/k3s/module]
    resources:
      - {address: null_resource.servers_install}

  - sources: [terraform-aws-modules/ec2-instance/aws]
    resources:
      - {address: aws_instance.this}

  # Modules that hold neither a cluster nor workloads.
  - sources:
      - azure/avm-res-network-virtualnetwork/azurerm
      - azure/naming/azurerm
      - azure/network/azurerm
      - azure/subnets/azurerm
      - azure/vnet/azurerm
      - cloudposse/dynamic-subnets/aws
      - cloudposse/eks-fargate-profile/aws
      - cloudposse/eks-iam-role/aws
      - cloudposse/eks-node-group/aws
      - cloudposse/eks-workers/aws
      - cloudposse/iam-policy/aws
      - cloudposse/label/null
      - cloudposse/utils/aws
      - cloudposse/vpc/aws
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/artifact-registry
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/dns
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/gcs
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/gke-hub
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/gke-nodepool
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/iam-service-account
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/kms
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/net-*
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/project
      - github.com/googlecloudplatform/cloud-foundation-fabric//modules/secret-manager
      - oracle-terraform-modules/vcn/oci
      - terraform-aws-modules/acm/aws
      - terraform-aws-modules/alb/aws
      - terraform-aws-modules/autoscaling/aws
      - terraform-aws-modules/cloudfront/aws
      - terraform-aws-modules/cloudwatch/aws//modules/*
      - terraform-aws-modules/dynamodb-table/aws
      - terraform-aws-modules/ecr/aws
      - terraform-aws-modules/efs/aws
      - terraform-aws-modules/eks-pod-identity/aws
      - terraform-aws-modules/eks/aws//modules/*-node-group
      - terraform-aws-modules/eks/aws//modules/fargate-profile
      - terraform-aws-modules/eks/aws//modules/hybrid-node-role
      - terraform-aws-modules/eks/aws//modules/karpenter
      - terraform-aws-modules/elasticache/aws
      - terraform-aws-modules/elb/aws
      - terraform-aws-modules/eventbridge/aws
      - terraform-aws-modules/iam/aws//modules/*
      - terraform-aws-modules/key-pair/aws
      - terraform-aws-modules/kms/aws
      - terraform-aws-modules/lambda/aws
      - terraform-aws-modules/managed-service-prometheus/aws
      - terraform-aws-modules/rds-aurora/aws
      - terraform-aws-modules/rds/aws
      - terraform-aws-modules/route53/aws//modules/*
      - terraform-aws-modules/s3-bucket/aws
      - terraform-aws-modules/secrets-manager/aws
      - terraform-aws-modules/security-group/aws
      - terraform-aws-modules/security-group/aws//modules/*
      - terraform-aws-modules/sns/aws
      - terraform-aws-modules/sqs/aws
      - terraform-aws-modules/vpc/aws
      - terraform-aws-modules/vpc/aws//modules/*
      - terraform-google-modules/address/google
      - terraform-google-modules/bastion-host/google
      - terraform-google-modules/cloud-dns/google
      - terraform-google-modules/cloud-nat/google
      - terraform-google-modules/cloud-router/google
      - terraform-google-modules/cloud-storage/google
      - terraform-google-modules/cloud-storage/google//modules/*
      - terraform-google-modules/iam/google//modules/*
      - terraform-google-modules/kms/google
      - terraform-google-modules/kubernetes-engine/google//modules/binary-authorization
      - terraform-google-modules/kubernetes-engine/google//modules/fleet-*
      - terraform-google-modules/kubernetes-engine/google//modules/gke-node-pool
      - terraform-google-modules/kubernetes-engine/google//modules/hub-legacy
      - terraform-google-modules/network/google
      - terraform-google-modules/network/google//modules/*
      - terraform-google-modules/project-factory/google
      - terraform-google-modules/project-factory/google//modules/*
      - terraform-google-modules/service-accounts/google
      - terraform-google-modules/sql-db/google//modules/*
