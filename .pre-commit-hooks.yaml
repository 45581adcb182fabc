- id: plangate
  name: plangate
  description: Check every Terraform root module for unsafe Kubernetes connections
  entry: plangate scan --recursive
  language: golang
  files: (\.(tf|tofu|tfvars)(\.json)?|\.terraform\.lock\.hcl)$
  pass_filenames: false
