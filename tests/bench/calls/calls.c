// The C worker of table.py. Its storage is that of the C tests.

#include <stdio.h>
#include <time.h>

#include "support.h"

enum { BATCH = 10000 };

static roster_cluster *cluster;
static roster_change removal = {.kind = ROSTER_CHANGE_REMOVE};
static roster_observation observed[5];
static roster_observations seen = {.members = {observed, 5}};
static roster_machine *machine;
static roster_proposal *moves[2];

static bool query(void) {
  bool is_removed;
  return !roster_cluster_is_removed(cluster, removal.id, &is_removed) && !is_removed;
}

static bool check_removal(void) { return !roster_cluster_check_typed(cluster, &removal, &seen); }

static bool apply(void) {
  static uint64_t index;
  const roster_proposal *move = moves[++index % 2];
  roster_outcome *outcome = NULL;
  bool is_applied = !roster_machine_apply(machine, &(roster_entry){move->kind, 1, index, move->data}, &outcome) &&
                    outcome->status == ROSTER_STATUS_APPLIED;
  roster_free(outcome);
  return is_applied;
}

static double measure(bool (*call)(void)) {
  double start = (double)clock(), seconds, count = 0;
  for (; (seconds = ((double)clock() - start) / CLOCKS_PER_SEC) < 0.3; count += BATCH) {
    bool is_right = true;
    for (int at = 0; at < BATCH; at++) is_right &= call();
    CHECK(is_right);
  }
  return seconds * 1e9 / count;
}

static void report(const char *name, bool (*call)(void)) {
  current_case = name;
  measure(call);
  printf("%s %f\n", name, measure(call));
}

int main(void) {
  roster_settings settings = {.rules = roster_rules_etcd(roster_str_of("3.7.5")), .dialect = ROSTER_DIALECT_ETCD};
  roster_str initial_cluster = STR(
      "infra0=http://10.0.0.0:2380,infra1=http://10.0.0.1:2380,infra2=http://10.0.0.2:2380,"
      "infra3=http://10.0.0.3:2380,infra4=http://10.0.0.4:2380");
  roster_member_list *members;
  OK(roster_cluster_from_initial_cluster(&settings.rules, initial_cluster, roster_str_of("etcd-cluster"), &cluster));
  OK(roster_cluster_members(cluster, &members));
  removal.id = members->items[4].id;

  seen.asked = seen.leader = members->items[0].id;
  for (size_t at = 0; at < 5; at++) {
    observed[at] = (roster_observation){.id = members->items[at].id, .up = {true, true}, .connected_ms = {60000, true}};
  }

  memory store = {0};
  roster_storage storage = memory_storage(&store);
  roster_record_list *records;
  OK(roster_cluster_records(cluster, &records));
  OK(roster_machine_from_records(&settings, *records, &machine));
  OK(roster_machine_push(machine, &storage));
  roster_free(machine);
  OK(roster_machine_open(&settings, &storage, &machine));
  roster_str urls[] = {STR("http://10.0.1.1:2380"), STR("http://10.0.1.2:2380")};
  for (size_t at = 0; at < 2; at++) {
    roster_change move = {.kind = ROSTER_CHANGE_UPDATE_PEER_URLS, .id = removal.id, .peer_urls = {&urls[at], 1}};
    OK(roster_machine_propose_typed(machine, &move, &seen, at + 1, &moves[at]));
  }

  report("query", query);
  report("check", check_removal);
  report("apply", apply);
  return 0;
}
