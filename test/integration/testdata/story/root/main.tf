variable "team" {
  default = "blue"
}

module "eks" {
  source          = "../eks"
  team            = var.team
  manage_aws_auth = true
}
