variable "endpoint" {}
variable "text" {}

provider "helm" {
  kubernetes = {
    host     = var.endpoint
    token    = "lab-token"
    insecure = true
  }
}

resource "helm_release" "note" {
  for_each = toset(["a", "b"])

  name   = each.key
  chart  = "./chart"
  values = [yamlencode({ text = var.text })]
}
