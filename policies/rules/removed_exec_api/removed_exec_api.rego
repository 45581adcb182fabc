# METADATA
# title: An exec command should not use the v1alpha1 API
# custom:
#   level: warn
#   rank: 3
#   impact: >-
#     The provider refuses it with "invalid apiVersion" from kubernetes 2.17, helm 2.6, gavinbunney/kubectl 1.17 and
#     alekc/kubectl 2.0.
#   fix: Set `api_version` to `client.authentication.k8s.io/v1beta1`, and update the command that it runs.
package plangate.rules.removed_exec_api

import data.plangate.lib

violations contains lib.about_connection(use, message) if {
	some use in lib.certain_uses(_outdated)
	message := sprintf("%s asks `exec` for the removed v1alpha1 API", [lib.code(use.address)])
}

_outdated contains address if {
	some address, connection in input.connections
	connection.exec_alpha
}
