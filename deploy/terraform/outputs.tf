output "task_id" {
  description = "The run task's ID."
  value       = tfe_organization_run_task.this.id
}
