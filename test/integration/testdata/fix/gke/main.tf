variable "name" {}

provider "google" {
  access_token = "lab-token"
}

provider "kubernetes" {
  config_path    = "kubeconfig"
  config_context = "gke_orchard_europe-west1_shop"
}

provider "helm" {
  kubernetes = {
    config_path    = "kubeconfig"
    config_context = "gke_orchard_europe-west1_shop"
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
