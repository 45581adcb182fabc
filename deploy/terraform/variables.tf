variable "organization" {
  description = "The organization to register the task in."
  type        = string
}

variable "url" {
  description = "Where plangate serves the task, such as https://plangate.example.com/runtask."
  type        = string

  validation {
    condition     = can(regex("^https?://.+/runtask$", var.url))
    error_message = "The URL must end in /runtask."
  }
}

variable "hmac_key" {
  description = "The key that plangate is started with. It is not stored in the plan or the state."
  type        = string
  sensitive   = true
  ephemeral   = true
}

variable "hmac_key_version" {
  description = "Raise this to send a new hmac_key."
  type        = number
  default     = 1
}

variable "name" {
  description = "The task's name."
  type        = string
  default     = "plangate"
}

variable "enforcement_level" {
  description = "advisory reports findings; mandatory also stops the run. This is the level wherever no other is given."
  type        = string
  default     = "advisory"

  validation {
    condition     = contains(["advisory", "mandatory"], var.enforcement_level)
    error_message = "The level must be advisory or mandatory."
  }
}

variable "workspace_ids" {
  description = "The workspaces to attach the task to, as a map from any name to the workspace's ID."
  type        = map(string)
  default     = {}
}

variable "project_levels" {
  description = "A level for each project, by name. The task is attached to the workspaces that it holds at each apply."
  type        = map(string)
  default     = {}

  validation {
    condition     = length(setsubtract(values(var.project_levels), ["advisory", "mandatory"])) == 0
    error_message = "Each level must be advisory or mandatory."
  }

  validation {
    condition     = !(var.global && var.enforcement_level == "mandatory" && contains(values(var.project_levels), "advisory"))
    error_message = "A global mandatory task stops runs everywhere. List these workspaces under advisory in plangate's settings."
  }
}

variable "workspace_levels" {
  description = "A level for each workspace, by name, which wins over its project's. The task is attached to these too."
  type        = map(string)
  default     = {}

  validation {
    condition     = length(setsubtract(values(var.workspace_levels), ["advisory", "mandatory"])) == 0
    error_message = "Each level must be advisory or mandatory."
  }

  validation {
    condition     = !(var.global && var.enforcement_level == "mandatory" && contains(values(var.workspace_levels), "advisory"))
    error_message = "A global mandatory task stops runs everywhere. List these workspaces under advisory in plangate's settings."
  }
}

variable "global" {
  description = "Attach the task to every workspace. The organization's edition must allow global run tasks."
  type        = bool
  default     = false
}
