data "aws_eks_cluster" "main" {
  name       = module.eks.name
  depends_on = [module.eks.name]
}

locals {
  authority = base64decode(data.aws_eks_cluster.main.certificate_authority[0].data)
}

provider "kubernetes" {
  host                   = data.aws_eks_cluster.main.endpoint
  cluster_ca_certificate = local.authority

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
  }
}

provider "helm" {
  kubernetes = {
    host                   = data.aws_eks_cluster.main.endpoint
    cluster_ca_certificate = local.authority
    exec                   = { api_version = "client.authentication.k8s.io/v1beta1", command = "aws" }
  }
}
