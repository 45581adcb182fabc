variable "team" {}

variable "manage_aws_auth" {}

resource "aws_eks_cluster" "this" {
  name     = "orchard"
  role_arn = "arn:aws:iam::111122223333:role/orchard"
  tags     = { team = var.team }

  vpc_config {
    subnet_ids = ["subnet-a", "subnet-b"]
  }
}

resource "kubernetes_config_map_v1" "aws_auth" {
  count = var.manage_aws_auth ? 1 : 0

  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }

  data = { mapRoles = "nodes" }
}

output "name" {
  value = aws_eks_cluster.this.id
}
