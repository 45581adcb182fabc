resource "kubernetes_config_map_v1" "team" {
  metadata {
    name = "team"
  }
}

data "kubernetes_config_map_v1" "team" {
  metadata {
    name = kubernetes_config_map_v1.team.metadata[0].name
  }
}
