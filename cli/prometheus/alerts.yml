# Alerts on the metrics of `roster watch --listen`. Those that need no watcher also fit `roster status --format prometheus`.
groups:
  - name: roster
    rules:
      - alert: EtcdQuorumLost
        expr: roster_has_quorum == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: etcd has lost its quorum, and commits nothing.
          description: Start the voters that are down, on their own data. `roster recover` plans the way back.

      - alert: EtcdBlocked
        expr: roster_findings{severity="blocking", code!="quorum-lost"} > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: etcd has the blocking finding {{ $labels.code }}.
          description: "`roster status` says what to do."

      - alert: EtcdOutOfSpace
        expr: roster_findings{code="nospace-alarm"} > 0
        labels: { severity: critical }
        annotations:
          summary: etcd has raised a NOSPACE alarm, and takes no new data.
          description: Compact the history, and then run `roster apply defrag`.

      - alert: EtcdStateUnknown
        expr: roster_status{answer="unknown"} == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: It is not known whether etcd has a quorum.
          description: Every member may be down, or the watcher may be cut off. Run `roster status` on a member's machine.

      - alert: EtcdNoFailureToSpare
        expr: roster_failure_tolerance == 0 and roster_has_quorum == 1 and roster_voters > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: One more failure loses etcd's quorum.
          description: Stop no member. `roster status` says which to bring back.

      - alert: EtcdMemberDown
        expr: roster_member_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The etcd member {{ $labels.name }} ({{ $labels.id }}) is down, cut off, or out of the watcher's reach.
          description: "`roster status` says what to do."

      - alert: EtcdNeedsAttention
        expr: roster_findings{severity="warning", background="false", code!~"nospace-alarm|fragile-quorum|member-down"} > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: etcd has the warning {{ $labels.code }}.
          description: "`roster status` says what to do."

      - alert: RosterRepairFailing
        expr: increase(roster_repair_failures_total[30m]) > 3
        labels: { severity: warning }
        annotations:
          summary: Repairs of etcd keep failing.
          description: The watcher's log has the output of the hook.

      - alert: RosterRepairNeedsPerson
        expr: roster_repair_holds{code=~"replacement-limit|not-declared"} > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Repair of etcd is held back by {{ $labels.code }}.
          description: The watcher's log says which member that is about.

      - alert: RosterWatchStalled
        expr: roster_watch_looks_total unless on (job, instance) roster_status
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The watcher is running, but has not polled etcd recently.
          description: Its log says why.
