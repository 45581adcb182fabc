locals {
  # A plan that fails gets no post_plan call, so only pre_plan can explain that run.
  stages = ["pre_plan", "post_plan"]

  ids_by_name = merge(data.tfe_workspace_ids.all[*].ids...)
  project_level_by_id = merge([
    for name, project in data.tfe_project.this : { for id in project.workspace_ids : id => var.project_levels[name] }
  ]...)

  # A workspace in workspace_ids keeps its key, so that giving it a level only updates it.
  attached = merge(
    {
      for name, id in local.ids_by_name : name => id
      if !contains(values(var.workspace_ids), id) && (can(var.workspace_levels[name]) || can(local.project_level_by_id[id]))
    },
    var.workspace_ids,
  )
  names_by_id = { for name, id in local.ids_by_name : id => name }
}

data "tfe_project" "this" {
  for_each = var.project_levels

  organization = var.organization
  name         = each.key
}

data "tfe_workspace_ids" "all" {
  count = length(var.workspace_levels) + length(var.project_levels) > 0 ? 1 : 0

  organization = var.organization
  names        = ["*"]

  lifecycle {
    postcondition {
      condition     = length(setsubtract(keys(var.workspace_levels), keys(self.ids))) == 0
      error_message = "workspace_levels names no workspace with ${join(", ", setsubtract(keys(var.workspace_levels), keys(self.ids)))}."
    }
  }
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
  for_each = local.attached

  workspace_id = each.value
  task_id      = tfe_organization_run_task.this.id
  stages       = local.stages
  enforcement_level = try(
    var.workspace_levels[local.names_by_id[each.value]],
    local.project_level_by_id[each.value],
    var.enforcement_level,
  )
}

resource "tfe_organization_run_task_global_settings" "this" {
  count = var.global ? 1 : 0

  task_id           = tfe_organization_run_task.this.id
  enabled           = true
  enforcement_level = var.enforcement_level
  stages            = local.stages
}
