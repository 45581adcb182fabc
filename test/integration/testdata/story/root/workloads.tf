resource "kubernetes_config_map_v1" "team" {
  for_each = { "a.b" = "first", "it's \"$${x}\"" = "second" }

  metadata {
    name = each.value
  }
}

module "apps" {
  source = "./apps"
  count  = 2
  name   = "app-${count.index}"
}

resource "helm_release" "web" {
  name  = "web"
  chart = "./chart"
}
