# The backends of Terraform and OpenTofu, with the arguments that their documentation lists.
#
#   place      says where a state is. Two configurations that agree in these lead to the same state
#   required   the state cannot be found without these
#   location   gets a suffix in the new root. `default` is its value when it is not set, and `separator` stands
#              before the suffix where a hyphen is not allowed
#   given      only the user can choose these for the new state, unless `state_name` matches up to the end of the
#              state's name in them, as in GitLab's addresses
#   safe       may be written where it could be committed. A dot names a key of an object or a block
#   secret     is never written
#
# An argument in neither of the last two lists is written only if it comes from a file that git stores in clear.
# A password inside a URL is never written. `local`, `remote` and `cloud` get their new place by rules of their own.
azurerm:
  place: [storage_account_name, container_name, key]
  required: [storage_account_name, container_name, key]
  location: key
  safe: [storage_account_name, container_name, key, environment, metadata_host, lookup_blob_endpoint, snapshot,
         tenant_id, subscription_id, resource_group_name, use_azuread_auth, use_cli, use_oidc, use_msi, msi_endpoint,
         use_aks_workload_identity, client_id, client_id_file_path, ado_pipeline_service_connection_id,
         oidc_request_url, oidc_token_file_path, client_certificate_path, client_secret_file_path]
  secret: [access_key, sas_token, oidc_request_token, oidc_token, client_certificate, client_certificate_password,
           client_secret]

cloud: &hcp
  place: [hostname, organization, workspaces]
  safe: [hostname, organization, workspaces]
  secret: [token]

consul:
  place: [address, datacenter, path]
  required: [path]
  location: path
  safe: [path, address, scheme, datacenter, gzip, lock, ca_file, cert_file, key_file]
  secret: [access_token, http_auth]

cos:
  place: [bucket, prefix, key]
  required: [bucket]
  location: key
  default: terraform.tfstate
  safe: [region, bucket, prefix, key, encrypt, acl, accelerate, endpoint, domain, shared_credentials_dir, profile,
         cam_role_name, assume_role.role_arn, assume_role.session_name, assume_role.session_duration,
         assume_role.policy]
  secret: [secret_id, secret_key, security_token, assume_role.external_id]

gcs:
  place: [bucket, prefix]
  required: [bucket]
  location: prefix
  safe: [bucket, prefix, impersonate_service_account, impersonate_service_account_delegates, kms_encryption_key,
         storage_custom_endpoint]
  # `credentials` is a path or the key itself.
  secret: [credentials, access_token, encryption_key]

http:
  place: [address]
  required: [address]
  given: [address, lock_address, unlock_address]
  state_name: "/terraform/state/[^/?]+"
  safe: [address, update_method, lock_address, lock_method, unlock_address, unlock_method, skip_cert_verification,
         retry_max, retry_wait_min, retry_wait_max, client_certificate_pem, client_ca_certificate_pem]
  # Some servers take a token as the user's name.
  secret: [username, password, client_private_key_pem]

kubernetes:
  place: [host, config_path, config_context, namespace, secret_suffix]
  required: [secret_suffix]
  location: secret_suffix
  safe: [secret_suffix, labels, namespace, in_cluster_config, host, insecure, client_certificate,
         cluster_ca_certificate, config_path, config_paths, config_context, config_context_auth_info,
         config_context_cluster]
  # A plugin's arguments and environment can hold anything, so `exec` is in neither list.
  secret: [username, password, client_key, token]

local:
  place: [path, workspace_dir]
  safe: [path, workspace_dir]

oci:
  place: [namespace, bucket, workspace_key_prefix, key]
  required: [bucket, namespace]
  location: key
  default: terraform.tfstate
  safe: [bucket, namespace, key, tenancy_ocid, user_ocid, fingerprint, private_key_path, region, kms_key_id,
         workspace_key_prefix, auth, config_file_profile, sse_customer_algorithm]
  secret: [private_key, private_key_password, sse_customer_key, sse_customer_key_sha256]

oss:
  place: [bucket, prefix, key]
  required: [bucket]
  location: key
  default: terraform.tfstate
  safe: [ecs_role_name, region, endpoint, bucket, prefix, key, tablestore_endpoint, tablestore_instance_name,
         tablestore_table, sts_endpoint, encrypt, acl, shared_credentials_file, profile, assume_role_role_arn,
         assume_role_policy, assume_role_session_name, assume_role_session_expiration, assume_role.role_arn,
         assume_role.policy, assume_role.session_name, assume_role.session_expiration]
  secret: [access_key, secret_key, security_token]

pg:
  place: [conn_str, schema_name, table_name]
  location: schema_name
  default: terraform_remote_state
  separator: _
  safe: [schema_name, table_name, index_name, skip_schema_creation, skip_table_creation, skip_index_creation]
  secret: [conn_str]

remote: *hcp

s3:
  place: [endpoint, endpoints, bucket, workspace_key_prefix, key]
  required: [bucket, key]
  location: key
  safe: [bucket, key, region, acl, encrypt, kms_key_id, workspace_key_prefix, use_lockfile, dynamodb_table,
         use_path_style, force_path_style, allowed_account_ids, forbidden_account_ids, custom_ca_bundle, insecure,
         ec2_metadata_service_endpoint, ec2_metadata_service_endpoint_mode, http_proxy, https_proxy, no_proxy,
         max_retries, retry_mode, profile, shared_config_files, shared_credentials_file, shared_credentials_files,
         skip_credentials_validation, skip_region_validation, skip_requesting_account_id, skip_metadata_api_check,
         skip_s3_checksum, sts_region, use_dualstack_endpoint, use_fips_endpoint,
         endpoint, endpoints, dynamodb_endpoint, iam_endpoint, sts_endpoint, role_arn, session_name,
         assume_role.role_arn, assume_role.duration, assume_role.policy, assume_role.policy_arns,
         assume_role.session_name, assume_role.source_identity, assume_role.tags, assume_role.transitive_tag_keys,
         assume_role_with_web_identity.role_arn, assume_role_with_web_identity.duration,
         assume_role_with_web_identity.policy, assume_role_with_web_identity.policy_arns,
         assume_role_with_web_identity.session_name, assume_role_with_web_identity.web_identity_token_file]
  secret: [access_key, secret_key, token, sse_customer_key, external_id, assume_role.external_id,
           assume_role_with_web_identity.web_identity_token]
