apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "plangate.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "plangate.selector" . | nindent 6 }}
