{{- if and (gt (int .Values.replicas) 1) (not .Values.postgresSecret) }}
{{- fail "more than one replica needs postgresSecret" }}
{{- end }}
{{- if and .Values.policies .Values.policyConfigMap }}
{{- fail "set policies or policyConfigMap, not both" }}
{{- end }}
{{- /* The server reads its policies once, so their checksum is what restarts it. */}}
{{- $policyConfigMap := .Values.policyConfigMap }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- if .Values.policies }}
{{- $policyConfigMap = printf "%s-policies" .Release.Name }}
{{- $_ := set $annotations "checksum/policies" (toJson .Values.policies | sha256sum) }}
{{- else if $policyConfigMap }}
{{- $found := lookup "v1" "ConfigMap" .Release.Namespace $policyConfigMap }}
{{- $_ := set $annotations "checksum/policies" (pick $found "data" "binaryData" | toJson | sha256sum) }}
{{- end }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tlsSecret) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "plangate.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if .Values.postgresSecret }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- else }}
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- include "plangate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "plangate.selector" . | nindent 8 }}
      annotations: {{ toJson $annotations }}
    spec:
      automountServiceAccountToken: false
      # A Service named plangate would otherwise add PLANGATE_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "plangate.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: plangate
          image: {{ printf "%s:%s" (required "set image.repository" .Values.image.repository) (toString (.Values.image.tag | default .Chart.AppVersion)) | quote }}
          args:
            - serve
            - --settings=/etc/plangate/settings/settings.yaml
            {{- range .Values.tfeUrls }}
            - {{ printf "--tfe-url=%s" . | quote }}
            {{- end }}
            {{- if $policyConfigMap }}
            - --policy=/etc/plangate/policy
            {{- end }}
            {{- if .Values.caConfigMap }}
            - --ca-file=/etc/plangate/ca/ca.crt
            {{- end }}
            {{- if .Values.tlsSecret }}
            - --tls-cert=/etc/plangate/tls/tls.crt
            - --tls-key=/etc/plangate/tls/tls.key
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: PLANGATE_HMAC_KEY
              valueFrom:
                secretKeyRef: {name: {{ required "set hmacSecret" .Values.hmacSecret | quote }}, key: key}
            - name: PLANGATE_HMAC_KEY_PREVIOUS
              valueFrom:
                secretKeyRef: {name: {{ quote .Values.hmacSecret }}, key: previous, optional: true}
            - name: PLANGATE_DATABASE
              {{- if .Values.postgresSecret }}
              valueFrom:
                secretKeyRef: {name: {{ quote .Values.postgresSecret }}, key: url}
              {{- else }}
              value: /data/plangate.db
              {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if .Values.postgresSecret }}
          # Keeps answering until the Service has stopped sending requests here.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/plangate/settings, readOnly: true}
            {{- if not .Values.postgresSecret }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if $policyConfigMap }}
            - {name: policy, mountPath: /etc/plangate/policy, readOnly: true}
            {{- end }}
            {{- if .Values.caConfigMap }}
            - {name: ca, mountPath: /etc/plangate/ca, readOnly: true}
            {{- end }}
            {{- if .Values.tlsSecret }}
            - {name: tls, mountPath: /etc/plangate/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: settings, configMap: {name: {{ quote .Release.Name }}}}
        {{- if not .Values.postgresSecret }}
        - {name: data, persistentVolumeClaim: {claimName: {{ quote .Release.Name }}}}
        {{- end }}
        {{- with $policyConfigMap }}
        - {name: policy, configMap: {name: {{ quote . }}}}
        {{- end }}
        {{- with .Values.caConfigMap }}
        - {name: ca, configMap: {name: {{ quote . }}}}
        {{- end }}
        {{- with .Values.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
