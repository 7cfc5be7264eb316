# For `promtool test rules`. In each case no alert fires at first, and then exactly one does.
rule_files: [alerts.yml]

tests:
  - name: a lost quorum pages once
    interval: 1m
    input_series:
      - { series: 'roster_has_quorum', values: 1 1 0x30 }
      - { series: 'roster_failure_tolerance', values: 1 1 0x30 }
      - { series: 'roster_voters', values: 3x32 }
      - { series: 'roster_findings{code="quorum-lost", severity="blocking", background="false"}', values: _ _ 1x30 }
    promql_expr_test:
      - { eval_time: 2m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 20m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="EtcdQuorumLost"}', value: 1 }]

  - name: an election passes, and a cluster that stays without a leader pages
    interval: 1m
    input_series:
      - { series: 'roster_findings{code="no-leader", severity="blocking", background="false"}', values: 1 stale _ _ 1x9 }
    promql_expr_test:
      - { eval_time: 4m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="EtcdBlocked"}', value: 1 }]

  - name: NOSPACE pages at once, and once
    interval: 1m
    input_series:
      - { series: 'roster_findings{code="nospace-alarm", severity="warning", background="false"}', values: _ 1x30 }
    promql_expr_test:
      - { eval_time: 0m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 20m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="EtcdOutOfSpace"}', value: 1 }]

  - name: a cluster out of sight is not taken for a healthy one
    interval: 1m
    input_series:
      - { series: 'roster_status{answer="unknown"}', values: 0 1x9 }
    promql_expr_test:
      - { eval_time: 2m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 4m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="EtcdStateUnknown"}', value: 1 }]

  - name: only a cluster of several voters is expected to have one to spare
    interval: 1m
    input_series:
      - { series: 'roster_failure_tolerance{job="a"}', values: 1 0x9 }
      - { series: 'roster_has_quorum{job="a"}', values: 1x9 }
      - { series: 'roster_voters{job="a"}', values: 3x9 }
      - { series: 'roster_failure_tolerance{job="b"}', values: 0x9 }
      - { series: 'roster_has_quorum{job="b"}', values: 1x9 }
      - { series: 'roster_voters{job="b"}', values: 1x9 }
    promql_expr_test:
      - { eval_time: 5m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 7m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="EtcdNoFailureToSpare"}', value: 1 }]

  - name: a restart passes, and a member that stays down warns
    interval: 1m
    input_series:
      - { series: 'roster_member_up{id="1", name="m1"}', values: 0 0 0 1 0x9 }
    promql_expr_test:
      - { eval_time: 8m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 10m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="EtcdMemberDown"}', value: 1 }]

  - name: a warning about a later upgrade wakes nobody
    interval: 1m
    input_series:
      - { series: 'roster_findings{code="known-bug", severity="warning", background="true"}', values: 1x30 }
      - { series: 'roster_findings{code="certificate-expiring", severity="warning", background="false"}', values: _x5 1x25 }
    promql_expr_test:
      - { eval_time: 18m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 25m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="EtcdNeedsAttention"}', value: 1 }]

  - name: one failed repair passes, and many warn
    interval: 1m
    input_series:
      - { series: 'roster_repair_failures_total', values: 0 1x40 1+1x9 }
    promql_expr_test:
      - { eval_time: 35m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 50m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="RosterRepairFailing"}', value: 1 }]

  - name: a wait is no news, and the limit is
    interval: 1m
    input_series:
      - { series: 'roster_repair_holds{code="repair-waits"}', values: 1x20 }
      - { series: 'roster_repair_holds{code="replacement-limit"}', values: _x10 1x10 }
    promql_expr_test:
      - { eval_time: 9m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 16m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="RosterRepairNeedsPerson"}', value: 1 }]

  - name: a watcher that no longer looks is noticed
    interval: 1m
    input_series:
      - { series: 'roster_watch_looks_total', values: 1x20 }
      - { series: 'roster_status{answer="fine"}', values: 1x5 stale }
    promql_expr_test:
      - { eval_time: 6m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 10m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="RosterWatchStalled"}', value: 1 }]
