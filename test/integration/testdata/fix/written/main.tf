variable "name" {}
variable "document" { sensitive = true }

resource "local_sensitive_file" "kubeconfig" {
  filename = "${path.module}/written.yaml"
  content  = var.document
}

provider "kubernetes" {
  config_path = local_sensitive_file.kubeconfig.filename
}

provider "helm" {
  kubernetes = { config_path = local_sensitive_file.kubeconfig.filename }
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
