# Tested by `promtool test rules tests/deploy/alerts.yml`.
groups:
  - name: paretostream
    rules:
      - alert: ParetostreamDown
        expr: up{job=~"trainer|replica"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The service does not answer, or refuses Prometheus' token.

      # An idle topic is none of these: the trainer cannot work, has gone silent, or takes
      # nothing although messages wait.
      - alert: ParetostreamStalled
        expr: |
          max without (state) (paretostream_state{state=~"starting|blocked|paused|restarting"}) == 1
          or time() - paretostream_report_timestamp_seconds > 60
          or (
            min_over_time(paretostream_lag_messages[5m]) > 0
            and delta(paretostream_lag_messages[5m]) >= 0
            and changes(paretostream_rows_learned_total[5m]) == 0
            and changes(paretostream_rows_filtered_total[5m]) == 0
            unless changes(paretostream_events_waiting[5m]) > 0
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Learning has stopped. The message in /status names the cause.

      # A backlog that shrinks is a replay of history, and needs nobody.
      - alert: ParetostreamLagging
        expr: paretostream_lag_messages > 1000 and deriv(paretostream_lag_messages[10m]) >= 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The trainer is behind the topic and is not catching up.

      - alert: ParetostreamRejecting
        expr: |
          rate(paretostream_rows_rejected_total[10m])
          / (rate(paretostream_rows_rejected_total[10m]) + rate(paretostream_rows_learned_total[10m]))
          > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of records are rejected. The dead letters give the reasons.

      - alert: ParetostreamDetectionRateFalling
        expr: |
          avg_over_time(paretostream_prequential_avg_detection_rate[15m])
          < avg_over_time(paretostream_prequential_avg_detection_rate[1d] offset 15m) - 0.05
          or avg_over_time(paretostream_test_avg_detection_rate[15m])
          < avg_over_time(paretostream_test_avg_detection_rate[1d] offset 15m) - 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Average DR is over 5 points below that of the last day.

      - alert: ParetostreamCheckpointFailing
        expr: paretostream_checkpoint_failing == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The state cannot be saved. Check the disk of the state directory.
