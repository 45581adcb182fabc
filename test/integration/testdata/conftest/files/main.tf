module "net" {
  source = "./net"
  names  = [for name in var.names : upper(name)]
  note   = <<-TEXT
    made for ${var.team}
  TEXT
}

resource "aws_s3_bucket" "logs" {
  count = 2
  lifecycle { prevent_destroy = true }
}
