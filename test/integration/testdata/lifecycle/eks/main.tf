variable "mode" { default = "CONFIG_MAP" }
variable "role" { default = "control-plane" }
variable "teams" {
  type    = set(string)
  default = []
}

provider "aws" {
  region                      = "eu-west-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

provider "kubernetes" {
  host                   = module.eks.cluster_endpoint
  cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)
  token                  = "lab-token"
}

module "eks" {
  source = "./eks"

  authentication_mode       = var.mode
  role                      = var.role
  manage_aws_auth_configmap = true
}

module "team" {
  source   = "./team"
  for_each = var.teams
}
