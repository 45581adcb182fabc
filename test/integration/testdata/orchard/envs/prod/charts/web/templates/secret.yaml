apiVersion: v1
kind: Secret
metadata: {name: web-generated}
stringData:
  generated: {{ randAlphaNum 16 | quote }}
  environment: {{ .Values.environment | quote }}
