{{- with .Values.policies }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-policies" $.Release.Name | quote }}
  labels:
    {{- include "plangate.selector" $ | nindent 4 }}
data: {{ toJson . }}
{{- end }}
