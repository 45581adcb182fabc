kind: Secret
enabled: yes
---
kind: Pod
ports: [80, 4.5]
