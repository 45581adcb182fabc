# Build the plangate image first, and then this one, from the repository's top:
#   docker build -t plangate .
#   docker build -t atlantis-plangate deploy/atlantis
ARG PLANGATE_IMAGE=plangate
FROM ${PLANGATE_IMAGE} AS plangate

FROM ghcr.io/runatlantis/atlantis:v0.47.1
USER root
COPY --from=plangate /usr/local/bin/plangate /usr/local/bin/plangate
RUN ln -sf plangate /usr/local/bin/conftest0.66.0
COPY policy /etc/plangate/policy
COPY settings.yaml repos-conftest.yaml repos-custom.yaml /etc/plangate/
USER atlantis
ENV ATLANTIS_ENABLE_POLICY_CHECKS=true ATLANTIS_REPO_CONFIG=/etc/plangate/repos-conftest.yaml
