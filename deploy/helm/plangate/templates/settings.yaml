{{- $settings := deepCopy .Values.settings }}
{{- /* Helm reads an unquoted off as false. */}}
{{- range $rule, $level := $settings.rules }}
{{- if eq (toString $level) "false" }}{{ $_ := set $settings.rules $rule "off" }}{{ end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "plangate.metadata" . | nindent 2 }}
data:
  settings.yaml: |
    {{- toYaml $settings | nindent 4 }}
