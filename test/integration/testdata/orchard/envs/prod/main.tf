variable "team" { default = "green" }
variable "admins" { type = list(string) }
variable "teams" { type = set(string) }

variable "licence_key" {
  type      = string
  sensitive = true
}

locals {
  # The folder names the environment.
  environment = basename(path.cwd)
}

module "eks" {
  source = "../../modules/eks"

  name   = "orchard"
  tags   = { team = var.team }
  admins = var.admins
}

# The database and the application share this one.
resource "random_password" "db" {
  length = 16
}

resource "random_password" "team" {
  for_each = var.teams
  length   = 16
}

# Stands for a database. Source cannot tell which of its attributes are sensitive.
resource "terraform_data" "db" {
  input            = "db.internal"
  triggers_replace = [random_password.db.result, values(random_password.team)[*].result]
}

resource "terraform_data" "backup" {
  input = terraform_data.db.id
}

output "cluster_name" { value = module.eks.name }
output "release" { value = helm_release.web.name }
