rules:
  idiomatic:
    # The packages start with plangate, which is the project and not a folder.
    directory-package-mismatch:
      level: ignore
  style:
    external-reference:
      ignore:
        files: ["*_test.rego"]
  performance:
    with-outside-test-context:
      ignore:
        files: ["*_test.rego"]
  imports:
    # plangate supplies these at run time.
    unresolved-reference:
      except-paths: [data.plangate.run.*, data.plangate.facts.*]
