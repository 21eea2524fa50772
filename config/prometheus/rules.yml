# Recording and alerting rules for a fleet of clvitals daemons. They expect the scrape job to be
# named clvitals, as in prometheus.yml beside this file.
groups:
  - name: clvitals
    rules:
      # Latencies and the host link are left out: they differ with the host more than with the card.
      - record: device:clvitals_benchmark_value:named
        expr: >
          clvitals_benchmark_value{unit!="s", workload!~"host_.*|device_to_host|pi|arith"}
          * on (job, instance, device) group_left (name, platform) clvitals_device_info{type!="cpu"}

      # A model needs five cards before its median says anything.
      - record: model:clvitals_benchmark_value:median
        expr: >
          quantile by (name, platform, workload) (0.5, device:clvitals_benchmark_value:named)
          and count by (name, platform, workload) (device:clvitals_benchmark_value:named) >= 5

      - record: device:clvitals_benchmark_value:fleet_ratio
        expr: >
          device:clvitals_benchmark_value:named
          / on (name, platform, workload) group_left model:clvitals_benchmark_value:median

      - record: device:clvitals_device_temperature_celsius:headroom
        expr: clvitals_device_temperature_limit_celsius - clvitals_device_temperature_celsius

      - alert: ClvitalsDown
        expr: up{job="clvitals"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: clvitals on {{ $labels.instance }} does not answer

      - alert: ClvitalsCardLost
        expr: >
          max by (job, instance, device) (
            1 - clvitals_device_up or clvitals_health_reason{code=~"card_lost|missing_gpus"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: '{{ or $labels.device "A card" }} on {{ $labels.instance }} is lost or silent'
          # These are looked up and are no labels, so a message that changes starts no new alert.
          message: &message >-
            {{ range query (printf "topk(1, clvitals_health_reason_info{instance=%q, device=%q, code=~%q})"
            $labels.instance $labels.device (or $labels.code "card_lost|missing_gpus")) }}{{ .Labels.message }}{{ end }}
          action: &action >-
            {{ range query (printf "topk(1, clvitals_health_reason_info{instance=%q, device=%q, code=~%q})"
            $labels.instance $labels.device (or $labels.code "card_lost|missing_gpus")) }}{{ .Labels.action }}{{ end }}
          serial: &serial >-
            {{ range query (printf "topk(1, {__name__=~'clvitals_(health_reason|device)_info', instance=%q, device=%q})"
            $labels.instance $labels.device) }}{{ .Labels.serial }}{{ end }}

      - alert: ClvitalsCardFaulty
        expr: clvitals_health_reason{status="faulty", code!~"card_lost|missing_gpus"} == 1
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} is faulty: {{ $labels.code }}'
          message: *message
          action: *action
          serial: *serial

      # Within five degrees of the card's own limit, or at 90 where it names none.
      - alert: ClvitalsCardHot
        expr: >
          (clvitals_device_temperature_celsius
            and device:clvitals_device_temperature_celsius:headroom <= 5)
          or (clvitals_device_temperature_celsius >= 90
            unless clvitals_device_temperature_limit_celsius)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} is at {{ $value }} C'
          serial: *serial

      - alert: ClvitalsCardThrottled
        expr: clvitals_health_reason{code="throttled"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} is throttled'
          message: *message
          action: *action
          serial: *serial

      - alert: ClvitalsCardBelowBaseline
        expr: clvitals_health_reason{code="below_baseline"} == 1
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} is slower than it was'
          message: *message
          action: *action
          serial: *serial

      - alert: ClvitalsCardDegraded
        expr: clvitals_health_reason{status="degraded", code!~"throttled|below_baseline"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} is degraded: {{ $labels.code }}'
          message: *message
          action: *action
          serial: *serial

      - alert: ClvitalsCardOutlier
        expr: min by (job, instance, device, name) (device:clvitals_benchmark_value:fleet_ratio) < 0.85
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.device }} on {{ $labels.instance }} is at {{ $value | humanizePercentage }}
            of the fleet's median for its model
          serial: *serial

      # Three intervals with no check; with no schedule, a week. A scheduled card that has never had
      # one counts from the daemon's start.
      - alert: ClvitalsCheckStale
        expr: >
          max by (job, instance, device) (
            time() - (clvitals_device_check_timestamp_seconds
              or (0 * clvitals_device_up + on (job, instance) group_left ()
                (process_start_time_seconds and on (job, instance) clvitals_check_interval_seconds))))
          > on (job, instance) group_left max by (job, instance) (
            3 * clvitals_check_interval_seconds
            or on (job, instance) 7 * 86400 * clvitals_build_info)
        for: 5m
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} has had no check for too long'
          serial: *serial

      - alert: ClvitalsHistoryFailing
        expr: clvitals_history_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: clvitals on {{ $labels.instance }} cannot write its history

      # No card is watched during a pause, so one that is forgotten hides every new fault.
      - alert: ClvitalsPausedTooLong
        expr: clvitals_sensors_paused == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: clvitals on {{ $labels.instance }} has been paused for over an hour
