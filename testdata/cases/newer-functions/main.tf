variable "k" {
  default = { host = "https://127.0.0.1:6443" }
}
locals {
  k = convert(var.k, object({ host = string, config_path = optional(string) }))
}
provider "kubernetes" {
  host        = local.k.host
  config_path = local.k.config_path
}
resource "kubernetes_config_map_v1" "a" {
  metadata {
    name = "conv"
  }
}
