variable "name" { type = string }
variable "cluster" { type = string }
variable "password" { type = string }

resource "kubernetes_config_map_v1" "this" {
  metadata {
    name = "team-${substr(sha1(var.name), 0, 8)}"
  }

  data = { cluster = var.cluster, password = var.password }
}
