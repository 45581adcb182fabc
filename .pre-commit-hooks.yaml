- id: plangate
  name: plangate
  description: Check the root modules and Terragrunt units that a commit affects for unsafe Kubernetes connections
  # --recursive matters only for a folder that is named in args.
  entry: plangate scan --recursive
  language: golang
  files: \.((tf|tofu|tfvars|hcl)(\.json)?|tftpl|tpl|tmpl)$
  # In one run, a root that several files affect is checked once.
  require_serial: true
