groups:
  - name: caselink-workers
    rules:
      - alert: CaselinkWorkersGone
        expr: count by (kind) (last_over_time(caselink_model_info[6h])) unless count by (kind) (caselink_model_info)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No {{ $labels.kind }} worker answers. Events wait in Kafka until one is started."
      - alert: CaselinkWorkerNotReady
        expr: caselink_ready == 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} is not taking events. Its /readyz says what it waits for."
      - alert: CaselinkServiceOutOfReach
        expr: sum by (service) (rate(caselink_retries_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Workers can't reach {{ $labels.service }}. They carry on when it is back."
      - alert: CaselinkStepStuck
        expr: sum by (step) (caselink_lag_records) > 0 and sum by (step) (rate(caselink_events_total[5m])) == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Records wait for {{ $labels.step }}, and it commits none. Read the workers' logs."
      - alert: CaselinkFallingBehind
        expr: >
          sum by (step) (caselink_lag_records) > 1000
          and sum by (step) (deriv(caselink_lag_records[10m])) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Records reach {{ $labels.step }} faster than it works. Start more workers."
      - alert: CaselinkDeadLetters
        expr: sum by (step) (increase(caselink_dead_letters_total[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.step }} has refused events. See why with `caselink dead-letters list`."
      - alert: CaselinkMixedModels
        expr: count by (kind) (count by (kind, version) (caselink_model_info)) > 1
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "The {{ $labels.kind }} workers serve different models. Finish the roll-out, or roll it back."
      - alert: CaselinkSnapshotSetAside
        # A snapshot is read at start-up, often before the first scrape, so a new series counts as well as a rise.
        expr: >
          caselink_snapshots_total{outcome="set_aside"} > 0
          unless caselink_snapshots_total{outcome="set_aside"} == caselink_snapshots_total{outcome="set_aside"} offset 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} could not use a snapshot, and read its state from the topics."

  - name: caselink-drift
    rules:
      - record: caselink:reports:1d
        expr: sum(increase(caselink_drift_reports_total[1d]))
      - record: caselink:unseen_behaviour_share:1d
        expr: >
          sum(increase(caselink_drift_unseen_behaviours_total[1d]))
          / (sum(increase(caselink_drift_behaviours_total[1d])) > 0)
      - record: caselink:behaviours_per_report_to_trained:1d
        expr: >
          sum(increase(caselink_drift_behaviours_total[1d])) / (caselink:reports:1d > 0)
          / (max(caselink_drift_reference{figure="behaviours_per_report"}) > 0)
      - record: caselink:no_place_share_above_trained:1d
        expr: >
          sum(increase(caselink_drift_no_place_total[1d])) / (caselink:reports:1d > 0)
          - max(caselink_drift_reference{figure="no_place_share"})
      - record: caselink:top_scores:7d
        expr: sum by (decile) (increase(caselink_drift_top_scores_total[7d]))
      - record: caselink:score_shift:7d
        expr: sum(abs(caselink:top_scores:7d / on () group_left () (sum(caselink:top_scores:7d) > 0) - 0.1)) / 2
      - record: caselink:decided_verdicts:14d
        expr: sum(increase(caselink_verdicts_total{verdict!="unsure"}[14d]))
      - record: caselink:verdict_precision:14d
        expr: sum(increase(caselink_verdicts_total{verdict="linked"}[14d])) / (caselink:decided_verdicts:14d > 0)
      - record: caselink:predictions:7d
        expr: sum(increase(caselink_predictions_total[7d]))
      - record: caselink:probability_to_trained:7d
        expr: >
          sum(increase(caselink_drift_probability_total[7d])) / (caselink:predictions:7d > 0)
          / max(caselink_drift_reference{figure="probability"})

      # Each of these needs enough events that chance alone would rarely set it off.
      - alert: CaselinkUnseenBehaviours
        expr: caselink:unseen_behaviour_share:1d > 0.05 and caselink:reports:1d >= 50
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "Over 5% of new behaviours are unknown to the model. Check the codes, then run `caselink retrain`."
      - alert: CaselinkInputShift
        expr: >
          (abs(caselink:behaviours_per_report_to_trained:1d - 1) > 0.3 or caselink:no_place_share_above_trained:1d > 0.2)
          and caselink:reports:1d >= 50
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "New reports differ from the training data in behaviours or places. Check the export that feeds them."
      - alert: CaselinkScoreShift
        expr: caselink:score_shift:7d > 0.25 and sum(caselink:top_scores:7d) >= 200
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "Scores are spread differently than at training. Run `caselink retrain` and compare."
      - alert: CaselinkLowVerdictPrecision
        expr: caselink:verdict_precision:14d < 0.25 and caselink:decided_verdicts:14d >= 30
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "Analysts reject over three leads in four. Run `caselink retrain` and compare."
      - alert: CaselinkPredictionShift
        expr: abs(caselink:probability_to_trained:7d - 1) > 0.25 and caselink:predictions:7d >= 200
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "The mean prediction has moved from that at training. Evaluate the risk model on recent bookings."
