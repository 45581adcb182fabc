package main

deny contains msg if {
	some r in input.resource_changes
	r.type in data.limits.forbidden
	msg := sprintf("%s is forbidden in %s", [r.address, data.conftest.file.name])
}

deny contains "never" if input.format_version == "0"

violation_tags contains {"msg": "untagged", "id": 7, "tags": ["a", null], "_loc": {"file": "main.tf", "line": 3}} if {
	some r in input.resource_changes
	not r.change.after.tags.owner
}

warn contains sprintf("made by %s", [input.terraform_version]) if print("checking", input.format_version)

warn_parsed contains json.marshal([
	parse_config("json", `{"a": 1}`),
	parse_config("yaml", "a: [1, two]"),
	parse_config("hcl2", `block "x" { a = var.b }`),
	parse_config_file("../data/limits/limits.yaml"),
	parse_combined_config_files(["../data/limits/limits.yaml"]),
])

deny_excused contains "excused"

deny_error contains msg if msg := to_number(input.terraform_version)

exception contains ["excused", "absent"] if input.resource_changes
