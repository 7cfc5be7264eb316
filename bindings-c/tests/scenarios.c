// Runs tests/scenarios through the C API. transcribe.py turns them into the structs below.

#include <stdio.h>

#include "support.h"

struct ids_scenario {
  const char *name, *error, *reason;
  roster_rules rules;
  roster_str initial_cluster, token, printed;
  roster_id cluster_id;
  roster_member_list members;
};

struct requests_scenario {
  const char *name, *error, *etcd_error, *not_etcds_answer;
  roster_rules rules;
  roster_member_list members, members_after;
  roster_id_list removed_ids;
  roster_str version, downgrade_target, downgrade;
  roster_json observations;
  roster_change change;
  const roster_member *add;
};

struct logs_scenario {
  const char *name;
  roster_settings settings;
  roster_entry_list entries;
  size_t rejected;
  roster_member_list members;
  roster_id_list removed_ids;
  roster_str version;
  roster_record_list records;
};

struct step {
  const char *error, *doubled;
  roster_change change;
  roster_json observations;
  struct {
    roster_outcome values;
    roster_str_list names;
  } outcome;
};

struct proposals_scenario {
  const char *name;
  roster_settings settings;
  roster_id cluster_id;
  roster_member_list founders;
  struct {
    const struct step *items;
    size_t len;
  } steps;
  roster_record_list records;
  roster_bytes snapshot;
};

#include "scenarios.inc"

// Replaces a cluster with what one of the roster_cluster_with_ functions makes of it.
#define WITH(cluster, what, value)                          \
  do {                                                      \
    roster_cluster *next;                                   \
    OK(roster_cluster_with_##what(cluster, value, &next));  \
    roster_free(cluster);                                   \
    cluster = next;                                         \
  } while (0)

static void run_ids(const struct ids_scenario *s) {
  roster_cluster *cluster;
  roster_error *error = roster_cluster_from_initial_cluster(&s->rules, s->initial_cluster, s->token, &cluster);
  if (s->error) {
    CHECK(error && str_is(error->name, s->error));
    CHECK(!s->reason || str_is(field(error, "reason")->text, s->reason));
    roster_free(error);
    return;
  }
  OK(error);
  roster_id id;
  roster_str *printed;
  OK(roster_cluster_id(cluster, &id));
  OK(roster_cluster_initial_cluster(cluster, &printed));
  CHECK(id == s->cluster_id);
  CHECK(has_members(cluster, s->members));
  CHECK(same_str(*printed, s->printed));
  roster_free(printed);
  roster_free(cluster);
}

static void expect_roles(const roster_cluster *cluster, roster_member_list expected) {
  roster_member_list *members;
  OK(roster_cluster_members(cluster, &members));
  CHECK(members->len == expected.len);
  for (size_t i = 0; i < expected.len; i++) {
    bool found = false;
    for (size_t j = 0; j < members->len; j++) {
      found |= same_strs(members->items[j].peer_urls, expected.items[i].peer_urls) &&
               members->items[j].is_learner == expected.items[i].is_learner;
    }
    CHECK(found);
  }
  roster_free(members);
}

static size_t skipped;

static void run_requests(const struct requests_scenario *s) {
  if (!s->add && !s->downgrade.data && !s->change.kind) {
    CHECK(s->not_etcds_answer);
    printf("skipped %s, which has no change to compare: %s\n", s->name, s->not_etcds_answer);
    skipped++;
    return;
  }
  roster_cluster *cluster;
  OK(roster_cluster_from_members(&s->rules, s->members, &cluster));
  WITH(cluster, removed_ids, s->removed_ids);
  WITH(cluster, version, s->version);
  if (s->downgrade_target.data) WITH(cluster, downgrade_target, s->downgrade_target);

  roster_change change = s->change;
  roster_member *member = NULL;
  roster_str *target = NULL;
  roster_error *error = NULL;
  if (s->add && !(error = roster_cluster_new_member(cluster, s->add->peer_urls, 0, &member))) {
    member->is_learner = s->add->is_learner;
    change = (roster_change){.kind = ROSTER_CHANGE_ADD, .member = member};
  }
  if (s->downgrade.data && !(error = roster_version_parse_downgrade_target(s->downgrade, &target))) {
    change = (roster_change){.kind = ROSTER_CHANGE_ENABLE_DOWNGRADE, .version = *target};
  }
  if (!error) error = roster_cluster_check(cluster, &change, s->observations);

  if (s->error) {
    CHECK(error && str_is(error->name, s->error));
  } else if (s->etcd_error) {
    CHECK(error && str_is(error->etcd_text, s->etcd_error));
  } else {
    OK(error);
  }
  if (s->members_after.len) {
    OK(roster_cluster_apply(cluster, &change));
    expect_roles(cluster, s->members_after);
  }
  roster_free(error);
  roster_free(target);
  roster_free(member);
  roster_free(cluster);
}

static roster_machine *open_on(const roster_settings *settings, memory *store) {
  roster_storage storage = memory_storage(store);
  roster_machine *machine;
  OK(roster_machine_open(settings, &storage, &machine));
  return machine;
}

static size_t count_rejected(roster_machine *machine, roster_entry_list entries) {
  size_t rejected = 0;
  for (size_t i = 0; i < entries.len; i++) {
    roster_outcome *outcome;
    OK(roster_machine_apply(machine, &entries.items[i], &outcome));
    rejected += outcome->status == ROSTER_STATUS_REJECTED;
    roster_free(outcome);
  }
  return rejected;
}

static void expect_reopens(const roster_machine *machine, const roster_settings *settings, roster_record_list records) {
  roster_machine *reopened;
  OK(roster_machine_from_records(settings, records, &reopened));
  CHECK(same_clusters(roster_machine_cluster(reopened), roster_machine_cluster(machine)));
  roster_free(reopened);
}

static void run_logs(const struct logs_scenario *s) {
  memory store = {0};
  roster_machine *machine = open_on(&s->settings, &store);
  const roster_cluster *cluster = roster_machine_cluster(machine);
  CHECK(count_rejected(machine, s->entries) == s->rejected);

  roster_id_list *removed;
  roster_str *version;
  OK(roster_cluster_removed_ids(cluster, &removed));
  OK(roster_cluster_version(cluster, &version));
  CHECK(has_members(cluster, s->members));
  CHECK(same_ids(*removed, s->removed_ids));
  CHECK(version ? same_str(*version, s->version) : !s->version.data);
  CHECK(memory_holds(&store, s->records));
  expect_reopens(machine, &s->settings, s->records);
  roster_free(version);
  roster_free(removed);
  roster_free(machine);
  memory_clear(&store);
}

static bool same_peers(roster_peer_list a, roster_peer_list b) {
  bool same = a.len == b.len;
  for (size_t i = 0; same && i < a.len; i++) {
    same = a.items[i].id == b.items[i].id && same_strs(a.items[i].peer_urls, b.items[i].peer_urls);
  }
  return same;
}

static bool same_raft_change(const roster_raft_change *a, const roster_raft_change *b) {
  if (!a || !b) return a == b;
  bool same = a->transition == b->transition && a->steps.len == b->steps.len;
  for (size_t i = 0; same && i < a->steps.len; i++) {
    same = a->steps.items[i].action == b->steps.items[i].action && a->steps.items[i].id == b->steps.items[i].id;
  }
  return same;
}

static bool same_field(roster_str name, const roster_outcome *a, const roster_outcome *b) {
  if (str_is(name, "raft_change")) return same_raft_change(a->raft_change, b->raft_change);
  if (str_is(name, "added_peers")) return same_peers(a->added_peers, b->added_peers);
  if (str_is(name, "updated_peers")) return same_peers(a->updated_peers, b->updated_peers);
  if (str_is(name, "removed_peers")) return same_ids(a->removed_peers, b->removed_peers);
  if (str_is(name, "hand_over")) return a->hand_over == b->hand_over;
  if (str_is(name, "removed_self")) return a->removed_self == b->removed_self;
  if (str_is(name, "version")) return same_str(a->version, b->version);
  if (str_is(name, "binary_too_old")) return a->binary_too_old == b->binary_too_old;
  return str_is(name, "needs_snapshot") && a->needs_snapshot == b->needs_snapshot;
}

static void run_step(roster_machine *machine, const struct step *step, roster_id request_id) {
  roster_proposal *proposal;
  roster_error *error = roster_machine_propose(machine, &step->change, step->observations, request_id, &proposal);
  if (step->error) {
    CHECK(error && str_is(error->name, step->error));
    roster_free(error);
    return;
  }
  OK(error);
  uint64_t index;
  OK(roster_machine_applied_index(machine, &index));
  roster_outcome *outcome;
  OK(roster_machine_apply(machine, &(roster_entry){proposal->kind, 2, ++index, proposal->data}, &outcome));
  CHECK(outcome->status == ROSTER_STATUS_APPLIED && outcome->change->kind == step->change.kind);
  for (size_t i = 0; i < step->outcome.names.len; i++) {
    CHECK(same_field(step->outcome.names.items[i], outcome, &step->outcome.values));
  }
  roster_free(outcome);
  if (step->doubled) {
    OK(roster_machine_apply(machine, &(roster_entry){proposal->kind, 2, index + 1, proposal->data}, &outcome));
    CHECK(outcome->rejection && str_is(outcome->rejection->name, step->doubled));
    roster_free(outcome);
  }
  roster_fate *fate;
  OK(roster_machine_fate(machine, request_id, &fate));
  CHECK(fate->kind == ROSTER_FATE_APPLIED && fate->index == index);
  roster_free(fate);
  roster_free(proposal);
}

static void run_proposals(const struct proposals_scenario *s) {
  memory store = {0}, fresh = {0};
  roster_machine *machine = open_on(&s->settings, &store), *restored = open_on(&s->settings, &fresh);
  roster_cluster *founders;
  roster_entry_list *entries;
  OK(roster_cluster_from_members(&s->settings.rules, s->founders, &founders));
  WITH(founders, id, s->cluster_id);
  OK(roster_cluster_bootstrap_entries(founders, s->settings.dialect, &entries));
  CHECK(count_rejected(machine, *entries) == 0);
  for (size_t i = 0; i < s->steps.len; i++) run_step(machine, &s->steps.items[i], i + 1);

  roster_bytes *snapshot;
  roster_outcome *outcome;
  OK(roster_machine_snapshot(machine, &snapshot));
  CHECK(same_bytes(*snapshot, s->snapshot));
  CHECK(memory_holds(&store, s->records));
  expect_reopens(machine, &s->settings, s->records);
  OK(roster_machine_restore(restored, s->snapshot, &outcome));
  CHECK(same_clusters(roster_machine_cluster(restored), roster_machine_cluster(machine)));
  CHECK(memory_holds(&fresh, s->records));

  void *owned[] = {outcome, snapshot, entries, founders, restored, machine};
  for (size_t i = 0; i < COUNT(owned); i++) roster_free(owned[i]);
  memory_clear(&store);
  memory_clear(&fresh);
}

#define RUN(file)                               \
  skipped = 0;                                  \
  for (size_t i = 0; i < COUNT(file); i++) {    \
    current_case = file[i].name;                \
    run_##file(&file[i]);                       \
  }                                             \
  printf("%zu scenarios of " #file " pass, %zu skipped\n", COUNT(file) - skipped, skipped)

int main(void) {
  RUN(ids);
  RUN(requests);
  RUN(logs);
  RUN(proposals);
  return 0;
}
