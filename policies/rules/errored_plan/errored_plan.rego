# METADATA
# title: A plan must have finished without errors
# custom:
#   level: fail
#   rank: 11
#   needs_plan: true
#   impact: The plan is incomplete, so it cannot be applied, and it hides part of what would change.
#   fix: Read the plan's log, fix the error and plan again. Another finding here may explain it.
package plangate.rules.errored_plan

violations contains {"address": "plan", "message": "Terraform marked this plan as errored"} if input.errored
