# An earlier job named plan leaves plan.json as an artifact. A plan holds
# secrets, so give that artifact `access: none` and a short `expire_in`.
plangate:
  image: golang:1.26
  needs: [plan]
  script:
    - go install github.com/plangate/plangate/cmd/plangate@latest
    - plangate test --no-fail --workspace "$CI_PROJECT_PATH" -o junit plan.json > plangate.xml
    - plangate test --workspace "$CI_PROJECT_PATH" plan.json
  artifacts:
    when: always
    reports:
      junit: plangate.xml
