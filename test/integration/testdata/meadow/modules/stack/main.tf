variable "name" { type = string }
variable "endpoint" { type = string }
variable "teams" { type = set(string) }

resource "random_pet" "cluster" {
  keepers = { name = var.name, endpoint = var.endpoint }
}

module "team" {
  source   = "./team"
  for_each = var.teams

  name = "${var.name}-${random_pet.cluster.id}-${each.key}"
}

output "teams" { value = { for name, team in module.team : name => team.uid } }
