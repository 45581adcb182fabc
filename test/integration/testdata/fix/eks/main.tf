variable "name" {}

provider "aws" {
  region                      = "eu-west-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

provider "kubernetes" {
  config_path    = "kubeconfig"
  config_context = "arn:aws:eks:eu-west-1:111122223333:cluster/orchard"
}

provider "helm" {
  kubernetes = {
    config_path    = "kubeconfig"
    config_context = "arn:aws:eks:eu-west-1:111122223333:cluster/orchard"
  }
}

resource "kubernetes_config_map_v1" "flags" {
  metadata {
    name = "${var.name}-flags"
  }
}

resource "helm_release" "note" {
  name  = var.name
  chart = "./chart"
}
