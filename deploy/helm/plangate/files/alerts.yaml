# docs/runbook.md says what to do about each alert.
groups:
  - name: plangate
    rules:
      - alert: PlangateDown
        expr: absent(plangate_database_up == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica is up with a working database, so mandatory runs are stopping"}

      - alert: PlangateRefusingRuns
        expr: sum(increase(plangate_requests_total{result="unavailable"}[5m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Runs get 503 because they cannot be stored"}

      - alert: PlangateRunsWaiting
        expr: max(plangate_queue_oldest_seconds) > 240
        labels: {severity: critical}
        annotations: {summary: "A run has waited four minutes for its verdict"}

      - alert: PlangateVerdictsLost
        expr: sum(increase(plangate_undelivered_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "A run ended without a delivered verdict"}

      - alert: PlangateRunsUnchecked
        expr: sum(increase(plangate_verdicts_total{result="unchecked"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "A run failed because it could not be checked"}

      - alert: PlangateOverrideUsed
        expr: sum(increase(plangate_overrides_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "An emergency override let a run through"}

      - alert: PlangateCallbackErrors
        expr: sum(increase(plangate_callback_errors_total[5m])) > 5
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Callbacks to HCP Terraform keep failing"}

      - alert: PlangateBadRequests
        expr: sum(increase(plangate_requests_total{result=~"bad_signature|invalid"}[10m])) > 3
        labels: {severity: warning}
        annotations: {summary: "Requests have the wrong signature or come from an unlisted address"}

      - alert: PlangateSettingsBroken
        expr: max(plangate_settings_broken) == 1
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "The settings file was refused, and a restart would fail"}
