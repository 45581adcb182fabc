{{- define "plangate.selector" -}}
app.kubernetes.io/name: plangate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "plangate.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "plangate.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
