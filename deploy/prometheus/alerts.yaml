# Scrape collided's --http address under the job name "collided", as scrape.yaml does.
groups:
  - name: collided
    rules:
      - alert: CollidedDown
        expr: up{job="collided"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: collided is not answering. Its game cannot tick.

      - alert: CollidedStorageFailing
        expr: increase(collided_storage_failures_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: Ticks are refused because the log cannot be written. Is the disk full?

      - alert: CollidedWorldStalled
        expr: collided_world_stalled == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A world's auto clock is held up. `collidectl worlds` says why.

      - alert: CollidedDiskLow
        expr: collided_disk_low == 1
        labels: { severity: critical }
        annotations:
          summary: New matches are turned away, so that the running ones can end. Free some disk.

      - alert: CollidedDiskFilling
        expr: predict_linear(collided_disk_free_bytes[1h], 4 * 3600) < 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: At this rate the disk is full in four hours. See --max-data-bytes and the relay.

      - alert: CollidedRelayBehind
        expr: collided_relay_lag_seconds > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A relay is down, or cannot deliver. What it lacks would go with this machine.

      - alert: CollidedRelayGap
        expr: increase(collided_relay_gap_ticks_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Ticks were pruned or dropped before a relay had them. Its log says which.

      - alert: CollidedTicksSlow
        expr: histogram_quantile(0.99, rate(collided_tick_seconds_bucket[5m])) > 1 / 60
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of ticks take more than a frame. See collided_stage_seconds_total.

      - alert: CollidedClockOverrunning
        expr: rate(collided_clock_overruns_total[5m]) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Auto clocks are dropping ticks, so their games run slow.

      - alert: CollidedAtALimit
        expr: increase(collided_refusals_total{code=~"limit|busy"}[5m]) > 10
        labels: { severity: warning }
        annotations:
          summary: Requests are refused for passing a limit or filling a queue.

      - alert: CollidedRepliesDropped
        expr: rate(collided_dropped_replies_total[5m]) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Clients keep leaving, or not reading, before their replies come.

      - alert: CollidedWalGrowing
        expr: collided_wal_bytes > 512 * 1024 * 1024
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A write-ahead log cannot be emptied. Is a sqlite3 shell holding the file open?
