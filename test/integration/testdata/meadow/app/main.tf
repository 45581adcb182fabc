terraform {
  backend "s3" {
    region                      = "eu-west-1"
    use_lockfile                = true
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
  }
}

variable "name" { type = string }
variable "endpoint" { type = string }

resource "random_pet" "cluster" {
  keepers = { name = var.name, endpoint = var.endpoint }
}

provider "kubernetes" {
  host     = random_pet.cluster.keepers.endpoint
  token    = "lab-token"
  insecure = true
}

module "team" {
  source   = "../modules/stack/team"
  for_each = toset(["search", "pay"])

  name     = "${var.name}-${each.key}"
  password = "plain"
}

output "cluster" { value = random_pet.cluster.id }
output "ingress" { value = module.team["search"].uid }
