variable "name" { type = string }
variable "tags" { type = map(string) }
variable "admins" { type = list(string) }

resource "aws_eks_cluster" "this" {
  name     = var.name
  role_arn = "arn:aws:iam::111122223333:role/cluster"
  tags     = var.tags

  vpc_config {
    subnet_ids = ["subnet-a", "subnet-b"]
  }
}

data "aws_eks_cluster_auth" "this" {
  name = aws_eks_cluster.this.name
}

resource "kubernetes_config_map_v1" "aws_auth" {
  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }

  data = {
    mapRoles = yamlencode([for arn in concat([aws_eks_cluster.this.role_arn], var.admins) : { rolearn = arn }])
  }
}

output "name" { value = aws_eks_cluster.this.name }
output "endpoint" { value = aws_eks_cluster.this.endpoint }
output "authority" { value = base64decode(aws_eks_cluster.this.certificate_authority[0].data) }

output "token" {
  value     = data.aws_eks_cluster_auth.this.token
  sensitive = true
}
