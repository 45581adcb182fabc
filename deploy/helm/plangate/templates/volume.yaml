{{- if not .Values.postgresSecret }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "plangate.metadata" . | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.volume.size }}}
{{- end }}
