# Each case states all that fires, so it also shows that the other alerts stay quiet.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy trainer on an idle topic raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="trainer"}', values: 1x90}
      - {series: 'paretostream_state{state="idle"}', values: 1x90}
      - {series: 'paretostream_state{state="blocked"}', values: 0x90}
      - {series: paretostream_report_timestamp_seconds, values: 0+60x90}
      - {series: paretostream_lag_messages, values: 0x90}
      - {series: paretostream_rows_learned_total, values: 500x90}
      - {series: paretostream_rows_filtered_total, values: 0x90}
      - {series: paretostream_rows_rejected_total, values: 100x90}
      - {series: paretostream_checkpoint_failing, values: 0x90}
      - {series: paretostream_test_avg_detection_rate, values: 0.9x90}
    promql_expr_test:
      - &quiet
        expr: &firing count by (alertname) (max_over_time(ALERTS{alertstate="firing"}[2h]))
        eval_time: 90m
        exp_samples: []

  - name: catching up with few rejects, a short outage and a small dip raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="trainer"}', values: 1x10 0 1x80}
      - {series: 'paretostream_state{state="blocked"}', values: 0x20 1x2 0x70}
      - {series: paretostream_lag_messages, values: 1000000-1000x90}
      - {series: paretostream_rows_learned_total, values: 0+1000x90}
      - {series: paretostream_rows_filtered_total, values: 0x90}
      - {series: paretostream_rows_rejected_total, values: 0+5x90}
      - {series: paretostream_checkpoint_failing, values: 0x30 1x2 0x60}
      - {series: paretostream_prequential_avg_detection_rate, values: 0.9x45 0.87x45}
    promql_expr_test: [*quiet]

  - name: events that wait for their labels are no stall
    interval: 1m
    input_series:
      - {series: paretostream_lag_messages, values: 20x90}
      - {series: paretostream_rows_learned_total, values: 0x90}
      - {series: paretostream_rows_filtered_total, values: 0x90}
      - {series: paretostream_events_waiting, values: 0+1000x90}
    promql_expr_test: [*quiet]

  - name: a service that cannot be scraped is down
    interval: 1m
    input_series:
      - {series: 'up{job="replica"}', values: 1x10 0x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ParetostreamDown"}', value: 1}]

  - name: a trainer that dies at every start is stalled
    interval: 1m
    input_series:
      - {series: 'paretostream_state{state="starting"}', values: 1 0 1 0 1 0 1 0 1}
      - {series: 'paretostream_state{state="restarting"}', values: 0 1 0 1 0 1 0 1 0}
    promql_expr_test:
      - &stalled
        expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ParetostreamStalled"}', value: 1}]

  - name: a broker outage is a stall although no lag is known
    interval: 1m
    input_series:
      - {series: 'paretostream_state{state="blocked"}', values: 0x5 1x10}
      - {series: paretostream_lag_messages, values: 0x15}
    promql_expr_test: [*stalled]

  - name: a trainer that stops reporting is stalled
    interval: 1m
    input_series:
      - {series: paretostream_report_timestamp_seconds, values: 0+60x5 300x10}
    promql_expr_test: [*stalled]

  - name: a trainer that takes none of the waiting messages is stalled
    interval: 1m
    input_series:
      - {series: paretostream_lag_messages, values: 5+1x15}
      - {series: paretostream_rows_learned_total, values: 500x15}
      - {series: paretostream_rows_filtered_total, values: 0x15}
    promql_expr_test: [*stalled]

  - name: a backlog that grows is lagging
    interval: 1m
    input_series:
      - {series: paretostream_lag_messages, values: 0+500x30}
      - {series: paretostream_rows_learned_total, values: 0+1000x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="ParetostreamLagging"}', value: 1}]

  - name: two bad records in a hundred are rejecting
    interval: 1m
    input_series:
      - {series: paretostream_rows_learned_total, values: 0+980x30}
      - {series: paretostream_rows_rejected_total, values: 0+20x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="ParetostreamRejecting"}', value: 1}]

  - name: ten points less on the stream is a falling DR
    interval: 1m
    input_series:
      - {series: paretostream_prequential_avg_detection_rate, values: 0.9x60 0.8x30}
    promql_expr_test:
      - &falling
        expr: *firing
        eval_time: 90m
        exp_samples: [{labels: '{alertname="ParetostreamDetectionRateFalling"}', value: 1}]

  - name: ten points less on held-out rows is a falling DR
    interval: 1m
    input_series:
      - {series: paretostream_test_avg_detection_rate, values: 0.9x60 0.8x30}
    promql_expr_test: [*falling]

  - name: a full disk is a failing checkpoint
    interval: 1m
    input_series:
      - {series: paretostream_checkpoint_failing, values: 0x5 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ParetostreamCheckpointFailing"}', value: 1}]
