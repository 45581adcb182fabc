variable "endpoint" {}

provider "kubernetes" {
  host     = var.endpoint
  token    = "lab-token"
  insecure = true
}

resource "kubernetes_config_map" "aws_auth" {
  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }

  data = { mapRoles = "ours" }
}

resource "kubernetes_config_map_v1" "flags" {
  metadata {
    name = "flags"
  }

  data = { checkout = "on" }
}
