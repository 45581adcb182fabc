# The resource types that make a Kubernetes control plane, and the ways to look
# one up. docs/catalogue.md describes the fields.
platforms:
  - name: eks
    clusters: [aws_eks_cluster, awscc_eks_cluster]
    lookups: [data.aws_eks_cluster, data.aws_eks_cluster_auth, data.awscc_eks_cluster]
    parts: [aws_eks_*, awscc_eks_*]
    names: [name, id]
    scope: [region]
    endpoints: [endpoint]
    private_when:
      - {attribute: vpc_config.endpoint_public_access, matches: "^false$"}
      - {attribute: resources_vpc_config.endpoint_public_access, matches: "^false$"}
    network: [vpc_config.security_group_ids, resources_vpc_config.security_group_ids]
    access:
      - {type: aws_vpc_security_group_ingress_rule, attach: security_group_id, from_port: from_port, to_port: to_port}
      - type: aws_security_group_rule
        attach: security_group_id
        from_port: from_port
        to_port: to_port
        unless: {attribute: type, matches: "^egress$"}
      - {type: aws_eks_access_entry, attach: cluster_name, principal: principal_arn}
      - {type: aws_eks_access_policy_association, attach: cluster_name, principal: principal_arn}
    api_port: 443
    ignores_auth_map: {attribute: access_config.authentication_mode, matches: "^API$"}
    access_entries:
      aws_eks_access_entry: {cluster: cluster_name}
      awscc_eks_access_entry: {cluster: cluster_name}

  - name: gke
    clusters: [google_container_cluster]
    lookups: [data.google_container_cluster]
    parts: [google_container_node_pool]
    names: [name]
    scope: [location, project]
    endpoints:
      - endpoint
      - private_cluster_config.private_endpoint
      - private_cluster_config.public_endpoint
      - control_plane_endpoints_config.dns_endpoint_config.endpoint
    private_when:
      - {attribute: private_cluster_config.enable_private_endpoint, matches: "^true$"}
    access:
      - {type: google_compute_network_peering_routes_config, attach: peering}

  - name: gke-attached
    clusters:
      - google_container_aws_cluster
      - google_container_azure_cluster
      - google_edgecontainer_cluster
      - google_gkeonprem_bare_metal_admin_cluster
      - google_gkeonprem_bare_metal_cluster
      - google_gkeonprem_vmware_admin_cluster
      - google_gkeonprem_vmware_cluster
    names: [name]
    scope: [location, project]
    endpoints: [endpoint]

  - name: aks
    clusters: [azurerm_kubernetes_cluster, azurerm_kubernetes_automatic_cluster, azapi_resource]
    only_if:
      azapi_resource:
        - {attribute: type, matches: "(?i)^Microsoft\\.ContainerService/managedClusters@"}
    lookups:
      - data.azurerm_kubernetes_cluster
      - data.azurerm_kubernetes_automatic_cluster
      - azapi_resource_action
      - data.azapi_resource_action
    parts: [azurerm_kubernetes_cluster_*, azurerm_kubernetes_flux_configuration]
    names: [name, id, resource_id]
    scope: [resource_group_name, parent_id]
    endpoints:
      - kube_config.host
      - kube_admin_config.host
      - fqdn
      - private_fqdn
      - fully_qualified_domain_name
      - private_fully_qualified_domain_name
    private_when:
      - {attribute: private_cluster_enabled, matches: "^true$"}
      - {attribute: private_cluster}
    network: [private_dns_zone_id, private_cluster.private_dns_zone_id]
    access:
      - {type: azurerm_private_dns_zone_virtual_network_link, attach: private_dns_zone_name}
      - type: azurerm_private_endpoint
        attach: private_service_connection
        when: {attribute: private_service_connection.subresource_names, matches: "(?i)^management$"}
    access_entries:
      azurerm_role_assignment:
        cluster: scope
        when: {attribute: role_definition_name, matches: "(?i)^Azure Kubernetes Service (RBAC|Cluster) "}

  - name: aro
    clusters: [azurerm_redhat_openshift_cluster]
    names: [name]
    scope: [resource_group_name]
    endpoints: [api_server_profile.url]

  - name: digitalocean
    clusters: [digitalocean_kubernetes_cluster]
    lookups: [data.digitalocean_kubernetes_cluster]
    parts: [digitalocean_kubernetes_node_pool]
    names: [name, id]
    scope: [region]
    endpoints: [endpoint, kube_config.host]

  - name: linode
    clusters: [linode_lke_cluster]
    lookups: [data.linode_lke_cluster]
    parts: [linode_lke_node_pool]
    names: [label, id]
    scope: [region]
    endpoints: [api_endpoints]

  - name: oke
    clusters: [oci_containerengine_cluster]
    lookups: [data.oci_containerengine_cluster_kube_config, data.oci_containerengine_clusters]
    parts: [oci_containerengine_*node_pool, oci_containerengine_addon]
    names: [name, id, cluster_id]
    scope: [compartment_id]
    endpoints: [endpoints.public_endpoint, endpoints.private_endpoint]

  - name: alibaba
    clusters:
      - alicloud_cs_edge_kubernetes
      - alicloud_cs_kubernetes
      - alicloud_cs_managed_kubernetes
      - alicloud_cs_serverless_kubernetes
    lookups: [data.alicloud_cs_cluster_credential]
    parts: [alicloud_cs_kubernetes_*]
    names: [name, id, cluster_id]
    endpoints: [connections.api_server_internet, connections.api_server_intranet]
    access_entries:
      alicloud_cs_kubernetes_permissions: {cluster: permissions.cluster}

  - name: ibm
    clusters: [ibm_container_cluster, ibm_container_vpc_cluster, ibm_satellite_cluster]
    lookups:
      - data.ibm_container_cluster
      - data.ibm_container_cluster_config
      - data.ibm_container_vpc_cluster
      - data.ibm_satellite_cluster
    parts: [ibm_container_*worker_pool, ibm_container_addons]
    names: [name, id, cluster_name_id]
    endpoints: [host, server_url, master_url, public_service_endpoint_url, private_service_endpoint_url]

  - name: scaleway
    clusters: [scaleway_k8s_cluster]
    lookups: [data.scaleway_k8s_cluster]
    parts: [scaleway_k8s_pool, scaleway_k8s_acl]
    names: [name, id, cluster_id]
    scope: [region]
    endpoints: [apiserver_url, kubeconfig.host]

  - name: ovh
    clusters: [ovh_cloud_project_kube]
    lookups: [data.ovh_cloud_project_kube]
    parts: [ovh_cloud_project_kube_*]
    names: [name, id, kube_id]
    scope: [region, service_name]
    endpoints: [url, kubeconfig_attributes.host]

  - name: civo
    clusters: [civo_kubernetes_cluster]
    lookups: [data.civo_kubernetes_cluster]
    parts: [civo_kubernetes_node_pool]
    names: [name, id]
    scope: [region]
    endpoints: [api_endpoint]

  - name: vultr
    clusters: [vultr_kubernetes]
    lookups: [data.vultr_kubernetes]
    parts: [vultr_kubernetes_node_pools]
    names: [label, id, filter.values]
    scope: [region]
    endpoints: [endpoint]

  - name: exoscale
    clusters: [exoscale_sks_cluster]
    lookups: [data.exoscale_sks_cluster, exoscale_sks_kubeconfig]
    parts: [exoscale_sks_nodepool]
    names: [name, id, cluster_id]
    scope: [zone]
    endpoints: [endpoint]

  - name: tencent
    clusters: [tencentcloud_kubernetes_cluster]
    lookups: [data.tencentcloud_kubernetes_clusters, tencentcloud_kubernetes_cluster_endpoint]
    parts: [tencentcloud_kubernetes_*node_pool]
    names: [cluster_name, id, cluster_id]
    endpoints: [cluster_external_endpoint, pgw_endpoint]

  - name: huawei
    clusters: [huaweicloud_cce_cluster, huaweicloud_cce_autopilot_cluster]
    lookups:
      - data.huaweicloud_cce_autopilot_cluster_certificate
      - data.huaweicloud_cce_cluster
      - data.huaweicloud_cce_cluster_certificate
    parts: [huaweicloud_cce_node*, huaweicloud_cce_addon]
    names: [name, id, cluster_id]
    endpoints: [certificate_clusters.server]

  - name: yandex
    clusters: [yandex_kubernetes_cluster]
    lookups: [data.yandex_kubernetes_cluster]
    parts: [yandex_kubernetes_node_group]
    names: [name, id, cluster_id]
    endpoints: [master.external_v4_endpoint, master.external_v6_endpoint, master.internal_v4_endpoint]
    access_entries:
      yandex_kubernetes_cluster_iam_binding: {cluster: cluster_id}
      yandex_kubernetes_cluster_iam_member: {cluster: cluster_id}

  - name: openstack
    clusters: [openstack_containerinfra_cluster_v1]
    lookups: [data.openstack_containerinfra_cluster_v1]
    parts: [openstack_containerinfra_nodegroup_v1]
    names: [name]
    endpoints: [api_address, kubeconfig.host]

  - name: upcloud
    clusters: [upcloud_kubernetes_cluster]
    lookups: [data.upcloud_kubernetes_cluster]
    parts: [upcloud_kubernetes_node_group]
    names: [name, id]

  - name: ionos
    clusters: [ionoscloud_k8s_cluster]
    lookups: [data.ionoscloud_k8s_cluster]
    parts: [ionoscloud_k8s_node_pool]
    names: [name, id]

  - name: stackit
    clusters: [stackit_ske_cluster]
    lookups: [data.stackit_ske_cluster, data.stackit_ske_kubeconfig, stackit_ske_kubeconfig]
    names: [name, cluster_name]
    scope: [project_id]

  - name: rancher
    clusters: [rancher2_cluster_v2, rancher2_cluster]
    # With none of these blocks, the resource registers a cluster made elsewhere.
    only_if:
      rancher2_cluster:
        - {attribute: rke_config}
        - {attribute: aks_config}
        - {attribute: eks_config}
        - {attribute: gke_config}
        - {attribute: oke_config}
        - {attribute: aks_config_v2.kubernetes_version}
        - {attribute: eks_config_v2.kubernetes_version}
        - {attribute: gke_config_v2.kubernetes_version}
    lookups: [data.rancher2_cluster, data.rancher2_cluster_v2, rancher2_cluster_sync]
    parts: [rancher2_node_pool, rancher2_project]
    names: [name, id, cluster_id, cluster_v1_id]

  - name: rke
    hosting: servers
    clusters: [rke_cluster]
    names: [cluster_name]
    endpoints: [api_server_url]

  - name: talos
    hosting: servers
    clusters: [talos_machine_bootstrap, talos_cluster]
    lookups: [data.talos_cluster_kubeconfig, talos_cluster_kubeconfig]
    secrets: [client_configuration]

  - name: rosa
    clusters: [rhcs_cluster, rhcs_cluster_rosa_classic, rhcs_cluster_rosa_hcp]
    lookups: [data.rhcs_cluster_rosa_classic, data.rhcs_cluster_rosa_hcp, rhcs_cluster_wait]
    parts: [rhcs_*machine_pool]
    names: [name, id, cluster]
    endpoints: [api_url]

  - name: kops
    clusters: [kops_cluster]
    lookups: [data.kops_kube_config]
    parts: [kops_instance_group]
    names: [name, cluster_name]

  - name: kind
    hosting: local
    clusters: [kind_cluster]
    names: [name]
    endpoints: [endpoint]

  - name: k3d
    hosting: local
    clusters: [k3d_cluster]
    lookups: [data.k3d_cluster]
    names: [name]
    endpoints: [credentials.host]

  - name: minikube
    hosting: local
    clusters: [minikube_cluster]
    names: [cluster_name]
    endpoints: [host]

  - name: eksctl
    clusters: [eksctl_cluster]
    names: [name]
