# A pet stands for the cluster, since the providers of the clouds take seconds to start.
catalog:
  platforms:
    - name: meadow
      clusters: [random_pet]
