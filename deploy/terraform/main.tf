locals {
  # A plan that fails gets no post_plan call, so only pre_plan can explain that run.
  stages = ["pre_plan", "post_plan"]
}

resource "tfe_organization_run_task" "this" {
  organization        = var.organization
  name                = var.name
  url                 = var.url
  description         = "Stops runs that would lose their Kubernetes cluster or talk to the wrong one"
  enabled             = true
  hmac_key_wo         = var.hmac_key
  hmac_key_wo_version = var.hmac_key_version
}

resource "tfe_workspace_run_task" "this" {
  for_each = var.workspace_ids

  workspace_id      = each.value
  task_id           = tfe_organization_run_task.this.id
  enforcement_level = var.enforcement_level
  stages            = local.stages
}

resource "tfe_organization_run_task_global_settings" "this" {
  count = var.global ? 1 : 0

  task_id           = tfe_organization_run_task.this.id
  enabled           = true
  enforcement_level = var.enforcement_level
  stages            = local.stages
}
