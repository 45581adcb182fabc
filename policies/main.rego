# METADATA
# description: Collects the violations of every rule.
# entrypoint: true
package plangate.main

violations contains object.union(violation, {"rule": replace(name, "_", "-")}) if {
	some name, violation
	data.plangate.rules[name].violations[violation]
}
