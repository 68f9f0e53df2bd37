# Run with: promtool test rules rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: scaling down is fine, but losing the last worker is not
    interval: 1m
    input_series:
      - {series: 'caselink_model_info{kind="risk", instance="a"}', values: 1x5 stale}
      - {series: 'caselink_model_info{kind="risk", instance="b"}', values: 1x20 stale}
    alert_rule_test:
      - {eval_time: 15m, alertname: CaselinkWorkersGone, exp_alerts: []}
      - eval_time: 25m
        alertname: CaselinkWorkersGone
        exp_alerts:
          - exp_labels: {severity: page, kind: risk}
            exp_annotations:
              summary: "No risk worker answers. Events wait in Kafka until one is started."

  - name: a slow start is fine, but ten minutes unready is not
    interval: 1m
    input_series:
      - {series: 'caselink_ready{instance="a"}', values: 0x5 1x5 0x20}
    alert_rule_test:
      - {eval_time: 11m, alertname: CaselinkWorkerNotReady, exp_alerts: []}
      - eval_time: 25m
        alertname: CaselinkWorkerNotReady
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations:
              summary: "a is not taking events. Its /readyz says what it waits for."

  - name: a blip is fine, but an outage is not
    interval: 1m
    input_series:
      - {series: 'caselink_retries_total{service="redis"}', values: 0 3x14 3+6x15}
    alert_rule_test:
      - {eval_time: 10m, alertname: CaselinkServiceOutOfReach, exp_alerts: []}
      - eval_time: 25m
        alertname: CaselinkServiceOutOfReach
        exp_alerts:
          - exp_labels: {severity: page, service: redis}
            exp_annotations:
              summary: "Workers can't reach redis. They carry on when it is back."

  - name: an idle step is fine, but not one with records waiting
    interval: 1m
    input_series:
      - {series: 'caselink_lag_records{step="intake"}', values: 0x15 4x15}
      - {series: 'caselink_events_total{step="intake"}', values: 9x31}
    alert_rule_test:
      - {eval_time: 15m, alertname: CaselinkStepStuck, exp_alerts: []}
      - eval_time: 25m
        alertname: CaselinkStepStuck
        exp_alerts:
          - exp_labels: {severity: page, step: intake}
            exp_annotations:
              summary: "Records wait for intake, and it commits none. Read the workers' logs."

  - name: a backlog that drains is fine, but not one that grows
    interval: 1m
    input_series:
      - {series: 'caselink_lag_records{step="scoring"}', values: 90000-2000x30 30000+2000x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: CaselinkFallingBehind, exp_alerts: []}
      - eval_time: 60m
        alertname: CaselinkFallingBehind
        exp_alerts:
          - exp_labels: {severity: ticket, step: scoring}
            exp_annotations:
              summary: "Records reach scoring faster than it works. Start more workers."

  - name: one dead letter is told for an hour
    interval: 1m
    input_series:
      - {series: 'caselink_dead_letters_total{step="intake"}', values: 0x5 1x80}
    alert_rule_test:
      - {eval_time: 5m, alertname: CaselinkDeadLetters, exp_alerts: []}
      - eval_time: 10m
        alertname: CaselinkDeadLetters
        exp_alerts:
          - exp_labels: {severity: ticket, step: intake}
            exp_annotations:
              summary: "intake has refused events. See why with `caselink dead-letters list`."
      - {eval_time: 80m, alertname: CaselinkDeadLetters, exp_alerts: []}

  - name: a roll-out may take half an hour
    interval: 1m
    input_series:
      - {series: 'caselink_model_info{kind="linkage", version="old"}', values: 1x40}
      - {series: 'caselink_model_info{kind="linkage", version="new"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: CaselinkMixedModels, exp_alerts: []}
      - eval_time: 35m
        alertname: CaselinkMixedModels
        exp_alerts:
          - exp_labels: {severity: ticket, kind: linkage}
            exp_annotations:
              summary: "The linkage workers serve different models. Finish the roll-out, or roll it back."

  - name: a snapshot set aside before the first scrape is told for an hour
    interval: 1m
    input_series:
      - {series: 'caselink_snapshots_total{outcome="set_aside", instance="a"}', values: 1x80}
      - {series: 'caselink_snapshots_total{outcome="set_aside", instance="b"}', values: 0x80}
    alert_rule_test:
      - eval_time: 5m
        alertname: CaselinkSnapshotSetAside
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a, outcome: set_aside}
            exp_annotations:
              summary: "a could not use a snapshot, and read its state from the topics."
      - {eval_time: 70m, alertname: CaselinkSnapshotSetAside, exp_alerts: []}

  - name: unseen behaviours rise from 1% to 30%
    interval: 5m
    input_series:
      - {series: 'caselink_drift_reports_total', values: 0+100x60}
      - {series: 'caselink_drift_behaviours_total', values: 0+500x60}
      - {series: 'caselink_drift_unseen_behaviours_total', values: 0+5x24 120+150x35}
    alert_rule_test:
      - {eval_time: 2h, alertname: CaselinkUnseenBehaviours, exp_alerts: []}
      - eval_time: 4h
        alertname: CaselinkUnseenBehaviours
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Over 5% of new behaviours are unknown to the model. Check the codes, then run `caselink retrain`."

  - name: a handful of reports says nothing
    interval: 5m
    input_series:
      - {series: 'caselink_drift_reports_total', values: 0 3x60}
      - {series: 'caselink_drift_behaviours_total', values: 0 9x60}
      - {series: 'caselink_drift_unseen_behaviours_total', values: 0 9x60}
    alert_rule_test:
      - {eval_time: 4h, alertname: CaselinkUnseenBehaviours, exp_alerts: []}

  - name: the feed loses its behaviours
    interval: 5m
    input_series:
      - {series: 'caselink_drift_reports_total', values: 0+100x80}
      - {series: 'caselink_drift_behaviours_total', values: 0+500x24 12000x55}
      - {series: 'caselink_drift_reference{figure="behaviours_per_report"}', values: 5x80}
      - {series: 'caselink_drift_reference{figure="no_place_share"}', values: 0.1x80}
    alert_rule_test:
      - {eval_time: 2h, alertname: CaselinkInputShift, exp_alerts: []}
      - eval_time: 5h
        alertname: CaselinkInputShift
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "New reports differ from the training data in behaviours or places. Check the export that feeds them."

  - name: the feed loses its places
    interval: 5m
    input_series:
      - {series: 'caselink_drift_reports_total', values: 0+100x80}
      - {series: 'caselink_drift_no_place_total', values: 0+10x24 240+100x55}
      - {series: 'caselink_drift_reference{figure="behaviours_per_report"}', values: 5x80}
      - {series: 'caselink_drift_reference{figure="no_place_share"}', values: 0.1x80}
    alert_rule_test:
      - {eval_time: 2h, alertname: CaselinkInputShift, exp_alerts: []}
      - eval_time: 5h
        alertname: CaselinkInputShift
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "New reports differ from the training data in behaviours or places. Check the export that feeds them."

  - name: best scores crowd into the lowest decile
    interval: 5m
    input_series:
      - {series: 'caselink_drift_top_scores_total{decile="1"}', values: 0+10x24 240+300x35}
      - {series: 'caselink_drift_top_scores_total{decile="2"}', values: 0+10x60}
      - {series: 'caselink_drift_top_scores_total{decile="3"}', values: 0+10x60}
      - {series: 'caselink_drift_top_scores_total{decile="4"}', values: 0+10x60}
      - {series: 'caselink_drift_top_scores_total{decile="5"}', values: 0+10x60}
      - {series: 'caselink_drift_top_scores_total{decile="6"}', values: 0+10x60}
      - {series: 'caselink_drift_top_scores_total{decile="7"}', values: 0+10x60}
      - {series: 'caselink_drift_top_scores_total{decile="8"}', values: 0+10x60}
      - {series: 'caselink_drift_top_scores_total{decile="9"}', values: 0+10x60}
      - {series: 'caselink_drift_top_scores_total{decile="10"}', values: 0+10x60}
    alert_rule_test:
      - {eval_time: 2h, alertname: CaselinkScoreShift, exp_alerts: []}
      - eval_time: 4h
        alertname: CaselinkScoreShift
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Scores are spread differently than at training. Run `caselink retrain` and compare."

  - name: analysts begin to reject every lead
    interval: 5m
    input_series:
      - {series: 'caselink_verdicts_total{verdict="linked"}', values: 0+1x24 24x35}
      - {series: 'caselink_verdicts_total{verdict="unlinked"}', values: 0+1x24 24+20x35}
      - {series: 'caselink_verdicts_total{verdict="unsure"}', values: 0+50x60}
    alert_rule_test:
      - {eval_time: 2h, alertname: CaselinkLowVerdictPrecision, exp_alerts: []}
      - eval_time: 4h
        alertname: CaselinkLowVerdictPrecision
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Analysts reject over three leads in four. Run `caselink retrain` and compare."

  - name: the mean probability doubles
    interval: 5m
    input_series:
      - {series: 'caselink_predictions_total', values: 0+100x80}
      - {series: 'caselink_drift_probability_total', values: 0+30x24 720+60x55}
      - {series: 'caselink_drift_reference{figure="probability"}', values: 0.3x80}
    alert_rule_test:
      - {eval_time: 2h, alertname: CaselinkPredictionShift, exp_alerts: []}
      - eval_time: 5h
        alertname: CaselinkPredictionShift
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "The mean prediction has moved from that at training. Evaluate the risk model on recent bookings."
