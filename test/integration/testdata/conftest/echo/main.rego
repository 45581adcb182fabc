package main

# Shows how each file that is no plan was parsed.
warn contains json.marshal(input) if {
	not is_array(input)
	not input.resource_changes
}

warn contains json.marshal(file) if {
	is_array(input)
	some file in input
	not file.contents.resource_changes
}

deny contains data.conftest.file.name if input.kind == "Secret"
