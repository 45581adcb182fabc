# An earlier job named plan leaves each root's plan.json as an artifact. A plan holds
# secrets, so give that artifact `access: none` and a short `expire_in`.
# Set PLANGATE_RELEASE, among the project's variables, to a release's number such as 1.2.3.
plangate:
  image: buildpack-deps:stable-curl
  needs: [plan]
  script:
    - archive=plangate_${PLANGATE_RELEASE}_linux_amd64.tar.gz
    - release=https://github.com/plangate/plangate/releases/download/v$PLANGATE_RELEASE
    - (cd /tmp && curl -fsSL -O "$release/$archive" -O "$release/checksums.txt")
    - (cd /tmp && sha256sum --check --ignore-missing checksums.txt && tar -xzf "$archive" -C /usr/local/bin plangate)
    - plangate test --output-file junit=plangate.xml envs/*/plan.json
  artifacts:
    when: always
    reports:
      junit: plangate.xml
