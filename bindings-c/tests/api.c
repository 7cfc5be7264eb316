// What is C's own: bad arguments, failing callbacks, re-entry and ownership.

#include <stdio.h>

#include "support.h"

#define FIXTURES "target/fixtures"
#define FIRST_WAL "0000000000000000-0000000000000000.wal"

static const roster_str URL = STR("b:7000"), NOT_UTF8 = STR("\xff"), ABSENT = {NULL, 0};
static const roster_member FOUNDER = {.id = 1, .name = STR("a"), .peer_urls = {&(const roster_str)STR("a:7000"), 1}};
static const roster_member LEARNER = {.id = 2, .peer_urls = {&URL, 1}, .is_learner = true};
static const roster_change ADD = {.kind = ROSTER_CHANGE_ADD, .member = &LEARNER};

// A cluster of one, with the add of a learner proposed, on storage that can be told to misbehave.
typedef struct host {
  memory store;
  roster_settings settings;
  roster_storage storage;
  roster_machine *machine;
  roster_proposal *proposal;
  roster_entry entry;
  int (*after_write)(struct host *, roster_reply *);
} host;

static int host_write(void *user_data, roster_write_list batch, roster_reply *reply) {
  host *h = user_data;
  memory_write(&h->store, batch, reply);
  return h->after_write ? h->after_write(h, reply) : 0;
}

static roster_status apply(roster_machine *machine, const roster_entry *entry) {
  roster_outcome *outcome;
  OK(roster_machine_apply(machine, entry, &outcome));
  roster_status status = outcome->status;
  roster_free(outcome);
  return status;
}

static void start(host *h) {
  *h = (host){.settings = {roster_rules_service(roster_str_of("1.0.0")), ROSTER_DIALECT_ETCD, .local_id = 1}};
  h->storage = (roster_storage){h, memory_load, host_write, NULL};
  roster_cluster *founders;
  roster_entry_list *entries;
  OK(roster_machine_open(&h->settings, &h->storage, &h->machine));
  OK(roster_cluster_from_members(&h->settings.rules, (roster_member_list){&FOUNDER, 1}, &founders));
  OK(roster_cluster_bootstrap_entries(founders, ROSTER_DIALECT_ETCD, &entries));
  roster_free(founders);
  CHECK(apply(h->machine, entries->items) == ROSTER_STATUS_APPLIED);
  roster_free(entries);
  OK(roster_machine_propose(h->machine, &ADD, roster_json_of(NULL), 7, &h->proposal));
  h->entry = (roster_entry){h->proposal->kind, 1, 2, h->proposal->data};
}

static void stop(host *h) {
  roster_free(h->proposal);
  roster_free(h->machine);
  memory_clear(&h->store);
}

static bool has_learner(const roster_machine *machine) {
  return has_members(roster_machine_cluster(machine), (roster_member_list){(roster_member[]){FOUNDER, LEARNER}, 2});
}

static void null_is_an_error_and_changes_nothing(host *h) {
  roster_outcome *outcome = NULL;
  roster_cluster *cluster = NULL;
  roster_machine *machine = NULL;
  roster_id id;
  FAILS(roster_machine_apply(NULL, &h->entry, &outcome), INVALID_ARGUMENT);
  FAILS(roster_machine_apply(h->machine, NULL, &outcome), INVALID_ARGUMENT);
  FAILS(roster_machine_apply(h->machine, &h->entry, NULL), INVALID_ARGUMENT);
  FAILS(roster_machine_apply(h->machine, &(roster_entry){h->entry.kind, 1, 2, {NULL, 3}}, &outcome), INVALID_ARGUMENT);
  FAILS(roster_machine_commit(h->machine, NULL, &outcome), INVALID_ARGUMENT);
  FAILS(roster_machine_open(NULL, &h->storage, &machine), INVALID_ARGUMENT);
  FAILS(roster_machine_open(&h->settings, NULL, &machine), INVALID_ARGUMENT);
  FAILS(roster_machine_open(&h->settings, &(roster_storage){.load = memory_load}, &machine), INVALID_ARGUMENT);
  FAILS(roster_cluster_id(roster_machine_cluster(NULL), &id), INVALID_ARGUMENT);
  FAILS(roster_cluster_from_initial_cluster(&h->settings.rules, ABSENT, URL, &cluster), INVALID_ARGUMENT);
  FAILS(roster_cluster_from_members(&h->settings.rules, (roster_member_list){NULL, 1}, &cluster), INVALID_ARGUMENT);
  roster_reply_fail(NULL, URL);
  roster_reply_records(NULL, (roster_record_list){NULL, 0});
  roster_free(NULL);
  CHECK(!outcome && !cluster && !machine && !has_learner(h->machine));
}

static void bad_values_are_errors(host *h) {
  const roster_cluster *view = roster_machine_cluster(h->machine);
  roster_member *member;
  roster_id id;
  FAILS(roster_cluster_member_by_name(view, NOT_UTF8, &member), INVALID_ARGUMENT);
  FAILS(roster_cluster_id_derive((roster_id_list){&FOUNDER.id, SIZE_MAX}, &id), INVALID_ARGUMENT);
  FAILS(roster_rules_check(&(roster_rules){.binary_version = STR("3.6.0")}), INVALID_ARGUMENT);
  FAILS(roster_rules_check(&(roster_rules){.kind = ROSTER_RULES_ETCD, .binary_version = STR("v3")}), INVALID_VERSION);
  FAILS(roster_cluster_validate(view, &(roster_change){.kind = 99}), INVALID_ARGUMENT);
  FAILS(roster_cluster_validate(view, &(roster_change){.kind = ROSTER_CHANGE_ADD}), INVALID_ARGUMENT);
  FAILS(roster_cluster_validate(view, &(roster_change){.kind = ROSTER_CHANGE_LEAVE_JOINT, .reserved = h}),
        INVALID_ARGUMENT);
  FAILS(roster_check_storage(&(roster_storage){h, memory_load, memory_write, h}), INVALID_ARGUMENT);
  FAILS(roster_cluster_apply((roster_cluster *)view, &ADD), INVALID_ARGUMENT);
  for (uint32_t raft_type = 0; raft_type < 3; raft_type++) {
    FAILS(roster_machine_validate(h->machine, &(roster_entry){raft_type, 1, 2, h->entry.data}), INVALID_ARGUMENT);
  }

  roster_pair twice[] = {{URL, URL}, {URL, URL}};
  roster_change labels = {.kind = ROSTER_CHANGE_SET_LABELS, .id = 1, .labels = {twice, 2}};
  FAILS(roster_cluster_validate(view, &labels), INVALID_ARGUMENT);
  roster_change cycle = {.kind = ROSTER_CHANGE_ENTER_JOINT, .changes = {&cycle, 1}};
  FAILS(roster_cluster_validate(view, &cycle), LIMIT_EXCEEDED);

  FAILS(roster_cluster_check(view, &ADD, roster_json_of("{")), INVALID_ARGUMENT);
  FAILS(roster_cluster_check(view, &ADD, roster_json_of("{\"leader\": 1}")), INVALID_ARGUMENT);
  FAILS(roster_cluster_check(view, &ADD, roster_json_of("{\"laeder\": \"1\"}")), INVALID_ARGUMENT);
  FAILS(roster_cluster_check(view, &ADD, (roster_json){ROSTER_JSON_VERSION + 1, STR("{}")}), NEWER_FORMAT);
}

static void errors_carry_their_details(host *h) {
  apply(h->machine, &h->entry);
  roster_member third = {.id = 3, .peer_urls = {&(roster_str)STR("c:7000"), 1}, .is_learner = true};
  roster_change add = {.kind = ROSTER_CHANGE_ADD, .member = &third};
  roster_error *error = roster_cluster_validate(roster_machine_cluster(h->machine), &add);
  CHECK(error->retryable && str_is(error->etcd_text, "etcdserver: too many learner members in cluster"));
  CHECK(field(error, "limit")->kind == ROSTER_FIELD_NUMBER && field(error, "limit")->number == 1);
  CHECK(same_ids(field(error, "learners")->ids, (roster_id_list){&LEARNER.id, 1}));
  CHECK(strlen(error->message.data) == error->message.len);
  FAILS(error, TOO_MANY_LEARNERS);
}

static void values_answer_for_themselves(host *h) {
  bool started[2], is_joint, votes[2], contains[2];
  OK(roster_member_is_started(&FOUNDER, &started[0]));
  OK(roster_member_is_started(&LEARNER, &started[1]));
  CHECK(started[0] && !started[1]);

  const roster_id ids[] = {1, 2, 3};
  roster_configuration joint = {.voters = {&ids[0], 1}, .learners = {&ids[1], 1}, .voters_outgoing = {&ids[2], 1}};
  OK(roster_configuration_is_joint(&joint, &is_joint));
  OK(roster_configuration_is_voter(&joint, 3, &votes[0]));
  OK(roster_configuration_is_voter(&joint, 2, &votes[1]));
  OK(roster_configuration_contains(&joint, 2, &contains[0]));
  OK(roster_configuration_contains(&joint, 4, &contains[1]));
  CHECK(is_joint && votes[0] && !votes[1] && contains[0] && !contains[1]);

  roster_id id;
  OK(roster_change_member_id(&ADD, &id));
  CHECK(id == LEARNER.id);

  uint32_t limit;
  roster_rules old = roster_rules_etcd(roster_str_of("3.5.21"));
  old.max_learners = 3;
  OK(roster_rules_max_learners_in_force(&old, &limit));
  CHECK(limit == 1);

  roster_json *fresh, *stale;
  roster_json seen = roster_json_of("{\"members\": [{\"id\": \"1\", \"up\": true}, {\"id\": \"2\", \"age_ms\": 10001}]}");
  OK(roster_observations_of(seen, 1, &fresh));
  OK(roster_observations_of(seen, 2, &stale));
  CHECK(strstr(fresh->text.data, "\"up\":true") && !stale);
  roster_free(fresh);

  // With no observations, nothing is known of a second voter.
  roster_cluster *pair;
  roster_member voters[] = {FOUNDER, {.id = 2, .name = STR("b"), .peer_urls = {&URL, 1}}};
  OK(roster_cluster_from_members(&h->settings.rules, (roster_member_list){voters, 2}, &pair));
  FAILS(roster_cluster_check(pair, &(roster_change){.kind = ROSTER_CHANGE_REMOVE, .id = 1}, roster_json_of(NULL)),
        NOT_OBSERVED);
  roster_free(pair);
}

static int disk_full(host *h, roster_reply *reply) {
  (void)h;
  roster_reply_fail(reply, roster_str_of("disk full"));
  return 28;
}

static void a_failed_write_keeps_its_cause_until_a_reload(host *h) {
  roster_outcome *outcome;
  h->after_write = disk_full;
  roster_error *error = roster_machine_apply(h->machine, &h->entry, &outcome);
  CHECK(error && error->storage_status == 28 && str_is(field(error, "cause")->text, "disk full"));
  FAILS(error, STORAGE);
  FAILS(roster_machine_apply(h->machine, &h->entry, &outcome), NEEDS_RELOAD);

  OK(roster_machine_reload(h->machine, &outcome));
  CHECK(outcome->status == ROSTER_STATUS_APPLIED && outcome->request_id == 7 && has_learner(h->machine));
  CHECK(apply(h->machine, &h->entry) == ROSTER_STATUS_REPLAYED);
  roster_free(outcome);
}

static int load_bad_key(void *user_data, roster_reply *reply) {
  (void)user_data;
  roster_reply_records(reply, (roster_record_list){&(roster_record){URL, NOT_UTF8, {NULL, 0}}, 1});
  return 0;
}

static int fail_silently(void *user_data, roster_write_list batch, roster_reply *reply) {
  (void)user_data, (void)batch, (void)reply;
  return -1;
}

static int forget(void *user_data, roster_write_list batch, roster_reply *reply) {
  return !fail_silently(user_data, batch, reply);
}

static void broken_storage_is_found(host *h) {
  roster_machine *machine;
  memory empty = {0};
  FAILS(roster_machine_open(&h->settings, &(roster_storage){NULL, load_bad_key, forget, NULL}, &machine), STORAGE);
  FAILS(roster_check_storage(&(roster_storage){&empty, memory_load, fail_silently, NULL}), STORAGE);
  FAILS(roster_check_storage(&(roster_storage){&empty, memory_load, forget, NULL}), STORAGE_CONTRACT);
  OK(roster_check_storage(&(roster_storage){&empty, memory_load, memory_write, NULL}));
  memory_clear(&empty);
}

static int call_back_in(host *h, roster_reply *reply) {
  (void)reply;
  roster_outcome *outcome;
  roster_id id;
  FAILS(roster_machine_apply(h->machine, &h->entry, &outcome), REENTERED);
  FAILS(roster_cluster_id(roster_machine_cluster(h->machine), &id), REENTERED);
  h->after_write = NULL;
  return 0;
}

static void a_callback_cannot_call_back_in(host *h) {
  h->after_write = call_back_in;
  CHECK(apply(h->machine, &h->entry) == ROSTER_STATUS_APPLIED && !h->after_write);
}

static void the_host_can_store_a_batch_itself(host *h) {
  roster_machine *machine;
  roster_prepared *prepared;
  roster_write_list *batch;
  roster_outcome *outcome;
  OK(roster_machine_from_records(&h->settings, (roster_record_list){h->store.records, h->store.len}, &machine));
  FAILS(roster_machine_apply(machine, &h->entry, &outcome), INVALID_ARGUMENT);
  OK(roster_machine_prepare(machine, &h->entry, &prepared));
  OK(roster_prepared_batch(prepared, &batch));
  memory_write(&h->store, *batch, NULL);
  CHECK(!has_learner(machine));
  OK(roster_machine_commit(machine, prepared, &outcome));
  CHECK(has_learner(machine));
  FAILS(roster_machine_commit(machine, prepared, &outcome), STALE_PREPARED);
  roster_free(machine);
  roster_free(prepared);

  // Results outlive what they came from.
  CHECK(str_is(outcome->change->member->peer_urls.items[0], "b:7000"));
  roster_free(outcome);
  roster_free(batch);
  OK(roster_machine_open(&h->settings, &h->storage, &machine));
  CHECK(has_learner(machine));
  roster_free(machine);
}

static void text_may_hold_a_nul(host *h) {
  roster_cluster *copy;
  roster_member *member;
  roster_change rename = {.kind = ROSTER_CHANGE_UPDATE_ATTRIBUTES, .id = 1, .name = STR("a\0b")};
  OK(roster_cluster_copy(roster_machine_cluster(h->machine), &copy));
  OK(roster_cluster_apply(copy, &rename));
  OK(roster_cluster_local_member(copy, &member));
  CHECK(same_str(member->name, rename.name) && !same_clusters(copy, roster_machine_cluster(h->machine)));
  roster_free(member);
  roster_free(copy);
}

static void a_recorded_log_replays(host *h) {
  (void)h;
  FILE *file = fopen(FIXTURES "/3.7.5/rejected-changes/data-dir.m1/member/wal/" FIRST_WAL, "rb");
  CHECK(file);
  roster_replay *replay;
  OK(roster_replay_new(NULL, &replay));
  OK(roster_replay_begin_file(replay, roster_str_of(FIRST_WAL)));
  uint8_t piece[1000];
  for (size_t len; (len = fread(piece, 1, sizeof piece, file));) {
    OK(roster_replay_feed(replay, (roster_bytes){piece, len}));
  }
  fclose(file);

  roster_json *history;
  roster_cluster *cluster;
  FAILS(roster_replay_finish(replay, &history, NULL), INVALID_ARGUMENT);
  OK(roster_replay_finish(replay, &history, &cluster));
  FAILS(roster_replay_finish(replay, &history, &cluster), CLOSED);
  size_t rejected = 0;
  for (const char *at = history->text.data; (at = strstr(at, "\"status\":\"rejected\"")); at++) rejected++;
  CHECK(cluster && history->version == ROSTER_JSON_VERSION && rejected == 6);
  roster_free(history);
  roster_free(cluster);
  roster_free(replay);
}

static void observations_may_be_structs(host *h) {
  (void)h;
  roster_rules rules = roster_rules_etcd(roster_str_of("3.6.14"));
  roster_str urls[] = {STR("http://a:1"), STR("http://b:1"), STR("http://c:1")};
  roster_member members[3];
  for (size_t i = 0; i < 3; i++) members[i] = (roster_member){.id = i + 1, .name = urls[i], .peer_urls = {&urls[i], 1}};
  roster_cluster *cluster;
  OK(roster_cluster_from_members(&rules, (roster_member_list){members, 3}, &cluster));

  roster_change removal = {.kind = ROSTER_CHANGE_REMOVE, .id = 2};
  roster_observation others[] = {{.id = 2, .up = {true, true}, .connected_ms = {60000, true}}, {.id = 3}};
  roster_observations seen = {.asked = 1, .leader = 1, .members = {others, 2}};
  FAILS(roster_cluster_check_typed(cluster, &removal, &seen), NOT_OBSERVED);
  others[1].up = (roster_maybe_bool){false, true};
  FAILS(roster_cluster_check_typed(cluster, &removal, &seen), UNHEALTHY);
  others[1] = others[0];
  others[1].id = 3;
  OK(roster_cluster_check_typed(cluster, &removal, &seen));

  // The default limit on age is 10 seconds, and a known 0 is not the default.
  others[1].age_ms = 9000;
  OK(roster_cluster_check_typed(cluster, &removal, &seen));
  seen.max_age_ms.is_known = true;
  FAILS(roster_cluster_check_typed(cluster, &removal, &seen), NOT_OBSERVED);

  others[1].up.is_known = false;
  FAILS(roster_cluster_check_typed(cluster, &removal, &seen), INVALID_ARGUMENT);
  others[1] = (roster_observation){.up = {true, true}};
  FAILS(roster_cluster_check_typed(cluster, &removal, &seen), INVALID_ARGUMENT);
  FAILS(roster_cluster_check_typed(cluster, &removal, NULL), INVALID_ARGUMENT);
  roster_free(cluster);
}

#define RUN(test)         \
  do {                    \
    host h;               \
    current_case = #test; \
    start(&h);            \
    test(&h);             \
    stop(&h);             \
    puts("ok " #test);    \
  } while (0)

int main(void) {
  RUN(null_is_an_error_and_changes_nothing);
  RUN(bad_values_are_errors);
  RUN(errors_carry_their_details);
  RUN(values_answer_for_themselves);
  RUN(a_failed_write_keeps_its_cause_until_a_reload);
  RUN(broken_storage_is_found);
  RUN(a_callback_cannot_call_back_in);
  RUN(the_host_can_store_a_batch_itself);
  RUN(text_may_hold_a_nul);
  RUN(a_recorded_log_replays);
  RUN(observations_may_be_structs);
  return 0;
}
