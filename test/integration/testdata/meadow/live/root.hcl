locals {
  environment = "${get_env("MEADOW")}-${dirname(path_relative_to_include())}"
}

remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = {
    bucket                      = local.environment
    key                         = "${path_relative_to_include()}/terraform.tfstate"
    region                      = "eu-west-1"
    use_lockfile                = true
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
  }
}

inputs = {
  name = local.environment
}
