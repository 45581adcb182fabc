# Only the application uses this one.
resource "random_password" "session" {
  length = 16
}

resource "kubernetes_secret_v1" "web" {
  metadata {
    name = "web"
  }

  data = {
    db      = random_password.db.result
    session = random_password.session.result
    licence = var.licence_key
  }

  depends_on = [module.eks, terraform_data.db]
}

resource "kubernetes_config_map_v1" "passwords" {
  for_each = random_password.team

  metadata {
    name = "password-${substr(sha1(each.key), 0, 8)}"
  }

  data = {
    length   = each.value.length
    password = each.value.result
    db       = terraform_data.db.output
    triggers = terraform_data.db.triggers_replace[0]
  }
}

resource "helm_release" "web" {
  name   = "web"
  chart  = "${path.module}/charts/web"
  values = [templatefile("${path.module}/values/web.yaml.tftpl", { environment = local.environment })]

  set_sensitive = [{ name = "db", value = random_password.db.result }]
}

# Stands for a DNS record.
resource "terraform_data" "record" {
  input = helm_release.web.status
}

module "team" {
  source   = "./modules/team"
  for_each = var.teams

  name     = each.key
  cluster  = module.eks.name
  password = random_password.team[each.key].result
}
