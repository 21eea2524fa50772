# For `promtool test rules`. Each alert has a case that fires and one that must not.
rule_files: [../../config/prometheus/rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="clvitals", instance="a"}'
        values: 1 1 0x20
      - series: 'up{job="clvitals", instance="b"}'
        values: 1 0 1x20
    alert_rule_test:
      - {alertname: ClvitalsDown, eval_time: 3m}
      - alertname: ClvitalsDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, severity: critical}
            exp_annotations: {summary: "clvitals on a does not answer"}
  - interval: 1m
    input_series:
      - series: 'clvitals_device_up{job="clvitals", instance="a", device="x"}'
        values: 1 1 0x20
      - series: 'clvitals_device_up{job="clvitals", instance="a", device="y"}'
        values: 1x20
      - series: 'clvitals_health_reason{job="clvitals", instance="a", code="card_lost", status="faulty", device="x"}'
        values: _ _ 1x20
      - series: 'clvitals_health_reason{job="clvitals", instance="b", code="missing_gpus", status="faulty"}'
        values: _ _ 1x20
      - series: 'clvitals_health_reason_info{job="clvitals", instance="a", device="x", serial="S1", code="card_lost", action="reboot", message="it has left the bus"}'
        values: _ _ 1x20
      - series: 'clvitals_health_reason_info{job="clvitals", instance="b", code="missing_gpus", action="inspect", message="7 of 8"}'
        values: _ _ 1x20
    alert_rule_test:
      - {alertname: ClvitalsCardLost, eval_time: 1m}
      - alertname: ClvitalsCardLost
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, device: x, severity: critical}
            exp_annotations: {summary: "x on a is lost or silent", message: "it has left the bus", action: reboot, serial: "S1"}
          - exp_labels: {job: clvitals, instance: b, severity: critical}
            exp_annotations: {summary: "A card on b is lost or silent", message: "7 of 8", action: inspect, serial: ""}
  - interval: 1m
    input_series:
      - series: 'clvitals_health_reason{job="clvitals", instance="a", code="wrong_result", status="faulty", device="x"}'
        values: _ _ 1x20
      - series: 'clvitals_health_reason{job="clvitals", instance="b", code="throttled", status="degraded", device="x"}'
        values: 1x20
      - series: 'clvitals_health_reason_info{job="clvitals", instance="a", device="x", serial="S1", code="wrong_result", action="replace", message="gemm gave a wrong result"}'
        values: _ _ 1x20
      - series: 'clvitals_health_reason_info{job="clvitals", instance="a", device="x", serial="S1", code="throttled", action="inspect", message="another reason"}'
        values: 1x20
    alert_rule_test:
      - {alertname: ClvitalsCardFaulty, eval_time: 1m}
      - alertname: ClvitalsCardFaulty
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, device: x, code: wrong_result, status: faulty, severity: critical}
            exp_annotations: {summary: "x on a is faulty: wrong_result", message: "gemm gave a wrong result", action: replace, serial: "S1"}
  - interval: 1m
    input_series:
      - series: 'clvitals_device_temperature_celsius{job="clvitals", instance="a", device="x", sensor="gpu"}'
        values: 85x20
      - series: 'clvitals_device_temperature_limit_celsius{job="clvitals", instance="a", device="x", sensor="gpu"}'
        values: 88x20
      - series: 'clvitals_device_temperature_celsius{job="clvitals", instance="b", device="x", sensor="gpu"}'
        values: 95x20
      - series: 'clvitals_device_temperature_limit_celsius{job="clvitals", instance="b", device="x", sensor="gpu"}'
        values: 110x20
      - series: 'clvitals_device_temperature_celsius{job="clvitals", instance="c", device="x", sensor="gpu"}'
        values: 93x20
      - series: 'clvitals_device_temperature_celsius{job="clvitals", instance="d", device="x", sensor="gpu"}'
        values: 80x20
      - series: 'clvitals_device_info{job="clvitals", instance="a", device="x", serial="S1"}'
        values: 1x30
    alert_rule_test:
      - {alertname: ClvitalsCardHot, eval_time: 4m}
      - alertname: ClvitalsCardHot
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, device: x, sensor: gpu, severity: warning}
            exp_annotations: {summary: "x on a is at 85 C", serial: "S1"}
          - exp_labels: {job: clvitals, instance: c, device: x, sensor: gpu, severity: warning}
            exp_annotations: {summary: "x on c is at 93 C", serial: ""}
  - interval: 1m
    input_series:
      - series: 'clvitals_health_reason{job="clvitals", instance="a", code="throttled", status="degraded", device="x"}'
        values: 1x20
      - series: 'clvitals_health_reason{job="clvitals", instance="b", code="throttled", status="degraded", device="x"}'
        values: 1 1 stale
      # A new message does not put the alert off.
      - series: 'clvitals_health_reason_info{job="clvitals", instance="a", device="x", serial="S1", code="throttled", action="inspect", message="at 1,400 MHz"}'
        values: 1x3 stale
      - series: 'clvitals_health_reason_info{job="clvitals", instance="a", device="x", serial="S1", code="throttled", action="inspect", message="at 1,200 MHz"}'
        values: _x4 1x20
    alert_rule_test:
      - {alertname: ClvitalsCardThrottled, eval_time: 4m}
      - alertname: ClvitalsCardThrottled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, device: x, code: throttled, status: degraded, severity: warning}
            exp_annotations: {summary: "x on a is throttled", message: "at 1,200 MHz", action: inspect, serial: "S1"}
  - interval: 1m
    input_series:
      - series: 'clvitals_health_reason{job="clvitals", instance="a", code="below_baseline", status="degraded", device="x"}'
        values: _ _ 1x20
      - series: 'clvitals_health_reason{job="clvitals", instance="b", code="link_narrowed", status="degraded", device="x"}'
        values: 1x20
      - series: 'clvitals_health_reason_info{job="clvitals", instance="a", device="x", serial="S1", code="below_baseline", action="inspect", message="fp32 is at 50%"}'
        values: _ _ 1x20
    alert_rule_test:
      - {alertname: ClvitalsCardBelowBaseline, eval_time: 1m}
      - alertname: ClvitalsCardBelowBaseline
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, device: x, code: below_baseline, status: degraded, severity: warning}
            exp_annotations: {summary: "x on a is slower than it was", message: "fp32 is at 50%", action: inspect, serial: "S1"}
  - interval: 1m
    input_series:
      - series: 'clvitals_health_reason{job="clvitals", instance="a", code="link_narrowed", status="degraded", device="x"}'
        values: 1x20
      - series: 'clvitals_health_reason{job="clvitals", instance="b", code="throttled", status="degraded", device="x"}'
        values: 1x20
      - series: 'clvitals_health_reason_info{job="clvitals", instance="a", device="x", serial="S1", code="link_narrowed", action="inspect", message="x8 of x16"}'
        values: 1x20
    alert_rule_test:
      - {alertname: ClvitalsCardDegraded, eval_time: 4m}
      - alertname: ClvitalsCardDegraded
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, device: x, code: link_narrowed, status: degraded, severity: warning}
            exp_annotations: {summary: "x on a is degraded: link_narrowed", message: "x8 of x16", action: inspect, serial: "S1"}
  - interval: 1m
    input_series:
      - series: 'clvitals_benchmark_value{job="clvitals", instance="a", device="x", workload="fp32", unit="FLOP/s"}'
        values: 100x3 60x20
      - series: 'clvitals_device_info{job="clvitals", instance="a", device="x", name="Big", serial="S1", type="gpu"}'
        values: 1x20
      - series: 'clvitals_benchmark_value{job="clvitals", instance="b", device="x", workload="fp32", unit="FLOP/s"}'
        values: 100x20
      - series: 'clvitals_device_info{job="clvitals", instance="b", device="x", name="Big", type="gpu"}'
        values: 1x20
      - series: 'clvitals_benchmark_value{job="clvitals", instance="c", device="x", workload="fp32", unit="FLOP/s"}'
        values: 100x20
      - series: 'clvitals_device_info{job="clvitals", instance="c", device="x", name="Big", type="gpu"}'
        values: 1x20
      - series: 'clvitals_benchmark_value{job="clvitals", instance="d", device="x", workload="fp32", unit="FLOP/s"}'
        values: 92x20
      - series: 'clvitals_device_info{job="clvitals", instance="d", device="x", name="Big", type="gpu"}'
        values: 1x20
      - series: 'clvitals_benchmark_value{job="clvitals", instance="e", device="x", workload="fp32", unit="FLOP/s"}'
        values: 104x20
      - series: 'clvitals_device_info{job="clvitals", instance="e", device="x", name="Big", type="gpu"}'
        values: 1x20
      - series: 'clvitals_benchmark_value{job="clvitals", instance="f", device="x", workload="fp32", unit="FLOP/s"}'
        values: 10x20
      - series: 'clvitals_device_info{job="clvitals", instance="f", device="x", name="Small", type="gpu"}'
        values: 1x20
      - series: 'clvitals_benchmark_value{job="clvitals", instance="g", device="x", workload="fp32", unit="FLOP/s"}'
        values: 30x20
      - series: 'clvitals_device_info{job="clvitals", instance="g", device="x", name="Small", type="gpu"}'
        values: 1x20
    alert_rule_test:
      - {alertname: ClvitalsCardOutlier, eval_time: 3m}
      - alertname: ClvitalsCardOutlier
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, device: x, name: Big, severity: warning}
            exp_annotations: {summary: "x on a is at 60% of the fleet's median for its model", serial: "S1"}
  - interval: 1m
    input_series:
      - series: 'clvitals_device_check_timestamp_seconds{job="clvitals", instance="a", device="x"}'
        values: 0x30
      - series: 'clvitals_check_interval_seconds{job="clvitals", instance="a"}'
        values: 120x30
      - series: 'clvitals_build_info{job="clvitals", instance="a", version="1"}'
        values: 1x30
      - series: 'clvitals_device_check_timestamp_seconds{job="clvitals", instance="b", device="x"}'
        values: 0+60x30
      - series: 'clvitals_check_interval_seconds{job="clvitals", instance="b"}'
        values: 120x30
      - series: 'clvitals_build_info{job="clvitals", instance="b", version="1"}'
        values: 1x30
      - series: 'clvitals_device_up{job="clvitals", instance="b", device="x"}'
        values: 1x30
      - series: 'process_start_time_seconds{job="clvitals", instance="b"}'
        values: 0x30
      - series: 'clvitals_check_interval_seconds{job="clvitals", instance="c"}'
        values: 120x30
      - series: 'clvitals_build_info{job="clvitals", instance="c", version="1"}'
        values: 1x30
      - series: 'clvitals_device_up{job="clvitals", instance="c", device="x"}'
        values: 1x30
      - series: 'process_start_time_seconds{job="clvitals", instance="c"}'
        values: 0x30
      - series: 'clvitals_device_check_timestamp_seconds{job="clvitals", instance="d", device="x"}'
        values: -604500x30
      - series: 'clvitals_build_info{job="clvitals", instance="d", version="1"}'
        values: 1x30
      - series: 'clvitals_device_check_timestamp_seconds{job="clvitals", instance="e", device="x"}'
        values: 0x30
      - series: 'clvitals_build_info{job="clvitals", instance="e", version="1"}'
        values: 1x30
      - series: 'clvitals_device_up{job="clvitals", instance="f", device="x"}'
        values: 1x30
      - series: 'process_start_time_seconds{job="clvitals", instance="f"}'
        values: 0x30
      - series: 'clvitals_build_info{job="clvitals", instance="f", version="1"}'
        values: 1x30
      - series: 'clvitals_device_info{job="clvitals", instance="a", device="x", serial="S1"}'
        values: 1x30
    alert_rule_test:
      - {alertname: ClvitalsCheckStale, eval_time: 5m}
      - alertname: ClvitalsCheckStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, device: x, severity: info}
            exp_annotations: {summary: "x on a has had no check for too long", serial: "S1"}
          - exp_labels: {job: clvitals, instance: c, device: x, severity: info}
            exp_annotations: {summary: "x on c has had no check for too long", serial: ""}
          - exp_labels: {job: clvitals, instance: d, device: x, severity: info}
            exp_annotations: {summary: "x on d has had no check for too long", serial: ""}
  - interval: 1m
    input_series:
      - series: 'clvitals_history_up{job="clvitals", instance="a"}'
        values: 1 0x20
      - series: 'clvitals_history_up{job="clvitals", instance="b"}'
        values: 1x20
    alert_rule_test:
      - {alertname: ClvitalsHistoryFailing, eval_time: 4m}
      - alertname: ClvitalsHistoryFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, severity: warning}
            exp_annotations: {summary: "clvitals on a cannot write its history"}
  - interval: 1m
    input_series:
      - series: 'clvitals_sensors_paused{job="clvitals", instance="a"}'
        values: 0 1x70
      - series: 'clvitals_sensors_paused{job="clvitals", instance="b"}'
        values: 0 1x40 0x30
    alert_rule_test:
      - {alertname: ClvitalsPausedTooLong, eval_time: 60m}
      - alertname: ClvitalsPausedTooLong
        eval_time: 62m
        exp_alerts:
          - exp_labels: {job: clvitals, instance: a, severity: warning}
            exp_annotations: {summary: "clvitals on a has been paused for over an hour"}
