# Scrape collided's --http address under the job name "collided".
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
