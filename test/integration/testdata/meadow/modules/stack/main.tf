variable "name" { type = string }
variable "endpoint" { type = string }
variable "teams" { type = set(string) }

# The password crosses to the workloads, and must not be read as a template on its way.
resource "random_pet" "cluster" {
  keepers = { name = var.name, endpoint = var.endpoint, password = "a%%{b}$${c}" }
}

module "team" {
  source   = "./team"
  for_each = var.teams

  name     = "${var.name}-${random_pet.cluster.id}-${each.key}"
  password = random_pet.cluster.keepers.password
}

output "teams" { value = { for name, team in module.team : name => team.uid } }
