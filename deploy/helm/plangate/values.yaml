image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  pullSecrets: []

# Required: a Secret with the HMAC key under "key". During a rotation it also
# holds the old one under "previous".
hmacSecret: ""

# The addresses that runs may come from.
tfeUrls: [https://app.terraform.io]

# More than one replica needs Postgres.
replicas: 1

# A Secret with a postgres:// URL under "url". Without it, runs are kept in
# SQLite on the volume below.
postgresSecret: ""

volume:
  size: 1Gi
  storageClass: ""

# The content of the settings file. A change needs no restart. Helm refuses a field
# that plangate does not know; `plangate doctor --settings` also checks the rules' names.
settings: {}

# Your own Rego, as a map from each file's name to its content. A change restarts the pods.
policies: {}

# Or a ConfigMap of your own .rego files. After a change, `helm upgrade` restarts the pods.
policyConfigMap: ""

# A ConfigMap with a private CA under "ca.crt", for Terraform Enterprise.
caConfigMap: ""

# A kubernetes.io/tls Secret, to serve HTTPS from the pod itself.
tlsSecret: ""

# More flags, and more variables such as HTTPS_PROXY.
extraArgs: []
extraEnv: []

# The server keeps itself and its workers within the memory limit. One check may
# use 640 MiB for each GiB of it.
resources:
  requests: {cpu: 250m, memory: 256Mi}
  limits: {memory: 1Gi}

service:
  type: ClusterIP
  port: 8080

# Exposes only /runtask.
ingress:
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# Adds a ServiceMonitor and the alert rules, for the Prometheus operator.
monitoring:
  enabled: false
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
