variable "bucket" { type = string }

data "terraform_remote_state" "app" {
  backend = "s3"
  config = {
    bucket                      = var.bucket
    key                         = "app.tfstate"
    region                      = "eu-west-1"
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
  }
}

# Stands for a DNS record, which would be destroyed if its output were gone.
resource "terraform_data" "record" {
  count = try(data.terraform_remote_state.app.outputs.ingress, null) == null ? 0 : 1
  input = [data.terraform_remote_state.app.outputs.ingress, data.terraform_remote_state.app.outputs.cluster]
}
