# Atlantis needs a policy set. This one adds nothing to plangate's built-in rules.
package main
