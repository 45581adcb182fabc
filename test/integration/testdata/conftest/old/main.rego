package main

deny[msg] {
	r := input.resource_changes[_]
	r.change.actions[_] == "create"
	msg := r.address
}
