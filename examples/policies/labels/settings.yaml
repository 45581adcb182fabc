waivers:
  - rule: ACME-001
    address: kubernetes_config_map_v1.settings
    reason: every team shares this map
    owner: platform
