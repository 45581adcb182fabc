# Build the plangate image first, and then this one, from the repository's top:
#   docker build -t plangate .
#   docker build -t atlantis-plangate deploy/atlantis
ARG PLANGATE_IMAGE=plangate
FROM ${PLANGATE_IMAGE} AS plangate

FROM ghcr.io/runatlantis/atlantis:v0.47.1
USER root
COPY --from=plangate /usr/local/bin/plangate /usr/local/bin/plangate
# Atlantis's own step runs this name. The entry point links any other version that is pinned.
RUN ln -sf plangate /usr/local/bin/conftest0.66.0
RUN if [ -e /usr/local/bin/conftest ]; then mv /usr/local/bin/conftest /usr/local/bin/conftest-original; fi
COPY bin/conftest bin/plangate-entrypoint bin/plangate-workflow /usr/local/bin/
COPY policy /etc/plangate/policy
COPY settings.yaml repos-conftest.yaml repos-custom.yaml repos-terragrunt.yaml /etc/plangate/
USER atlantis
# With these, a workflow of your own keeps the settings and the form of the comment.
ENV ATLANTIS_ENABLE_POLICY_CHECKS=true PLANGATE_SETTINGS=/etc/plangate/settings.yaml PLANGATE_COMMENT=true
ENTRYPOINT ["plangate-entrypoint"]
CMD ["server"]
