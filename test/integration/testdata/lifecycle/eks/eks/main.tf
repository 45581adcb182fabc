# The addresses and the switch are those of terraform-aws-modules/eks, version 19.
variable "authentication_mode" {}
variable "manage_aws_auth_configmap" {}
variable "role" {}

resource "aws_eks_cluster" "this" {
  name     = "orchard"
  role_arn = "arn:aws:iam::111122223333:role/${var.role}"

  access_config {
    authentication_mode = var.authentication_mode
  }

  vpc_config {
    subnet_ids = ["subnet-a", "subnet-b"]
  }
}

resource "kubernetes_config_map_v1_data" "aws_auth" {
  count = var.manage_aws_auth_configmap ? 1 : 0

  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }

  data  = { mapRoles = "- rolearn: arn:aws:iam::111122223333:role/nodes" }
  force = true
}

output "cluster_endpoint" { value = aws_eks_cluster.this.endpoint }
output "cluster_certificate_authority_data" { value = aws_eks_cluster.this.certificate_authority[0].data }
