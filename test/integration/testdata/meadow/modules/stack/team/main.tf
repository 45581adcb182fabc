variable "name" { type = string }
variable "password" { type = string }

resource "random_password" "session" {
  length = 16
}

resource "kubernetes_config_map_v1" "this" {
  metadata {
    name = var.name
  }

  data = { session = random_password.session.result, database = var.password }
}

output "uid" { value = kubernetes_config_map_v1.this.metadata[0].uid }
