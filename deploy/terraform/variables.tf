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
  description = "advisory reports findings; mandatory also stops the run."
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

variable "global" {
  description = "Attach the task to every workspace. The organization's edition must allow global run tasks."
  type        = bool
  default     = false
}
