include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules//stack"
}

generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = <<-EOT
    provider "kubernetes" {
      host     = random_pet.cluster.keepers.endpoint
      token    = "lab-token"
      insecure = true
    }
  EOT
}

inputs = {
  teams = ["web", "batch"]
}
