// The readers, advice and planner, on recordings of real etcd. IDs are from each one's expected.json or stored.json.

#include <errno.h>
#include <stdio.h>

#include "support.h"

#define FIXTURES "target/fixtures/"
#define HEALTHY FIXTURES "3.6.14/bootstrap/"
// Three voters with m3 down, and a learner that never started.
#define DEGRADED FIXTURES "3.6.14/degraded/"
#define FIRST_WAL "member/wal/0000000000000000-0000000000000000.wal"

#define S roster_str_of
#define J roster_json_of
#define DEFAULTS roster_json_of(NULL)

// Results are kept until their test ends.
static void *kept[64];
static size_t kept_len;
static roster_json *result;

static void *keep(void *owned) {
  CHECK(kept_len < COUNT(kept));
  return kept[kept_len++] = owned;
}

// The JSON that a function gives, which must succeed.
#define GET(function, ...) (OK(function(__VA_ARGS__, &result)), *(roster_json *)keep(result))

static bool has(roster_json json, const char *part) { return strstr(json.text.data, part); }

// Whether the values of a key are these, in order and with a space after each.
static bool values_are(roster_json json, const char *key, const char *expected) {
  char pattern[64], found[512] = "";
  snprintf(pattern, sizeof pattern, "\"%s\":\"", key);
  for (const char *at = json.text.data; (at = strstr(at, pattern));) {
    at += strlen(pattern);
    snprintf(found + strlen(found), sizeof found - strlen(found), "%.*s ", (int)strcspn(at, "\""), at);
  }
  return strcmp(found, expected) == 0;
}

static roster_answer answer_of(roster_json advice) {
  roster_answer answer;
  OK(roster_advice_answer(advice, &answer));
  return answer;
}

static roster_bytes bytes_of(const char *text) { return (roster_bytes){(const uint8_t *)text, strlen(text)}; }

// The start of a file, until the next call.
static roster_bytes head_of(const char *path) {
  static uint8_t content[8192];
  FILE *file = fopen(path, "rb");
  CHECK(file);
  size_t len = fread(content, 1, sizeof content, file);
  fclose(file);
  return (roster_bytes){content, len};
}

static roster_json text_in(const char *path) { return GET(roster_inspect_read_text, S(path), head_of(path)); }

static roster_json degraded(void) {
  roster_json list = text_in(DEGRADED "member-list.json"), status = text_in(DEGRADED "endpoint-status.json");
  roster_json health = text_in(DEGRADED "endpoint-health.json"), both = GET(roster_evidence_merge, list, status);
  return GET(roster_evidence_merge, both, health);
}

typedef struct {
  const char *root, *paths[3];
} folder;

static FILE *open_in(const folder *f, const char *path) {
  char whole[256];
  snprintf(whole, sizeof whole, "%s%s", f->root, path);
  return fopen(whole, "rb");
}

static int folder_list(void *user_data, roster_reply *reply) {
  const folder *f = user_data;
  for (const char *const *path = f->paths; *path; path++) {
    FILE *file = open_in(f, *path);
    if (!file) return errno;
    fseek(file, 0, SEEK_END);
    roster_reply_file(reply, S(*path), (uint64_t)ftell(file));
    fclose(file);
  }
  return 0;
}

static int folder_read_at(void *f, roster_str path, uint64_t offset, uint8_t *buffer, size_t len, roster_reply *reply) {
  (void)reply;
  FILE *file = open_in(f, path.data);
  CHECK(file && fseek(file, (long)offset, SEEK_SET) == 0 && fread(buffer, 1, len, file) == len);
  return fclose(file);
}

#define FILES(root, ...) (&(roster_files){&(folder){root, {__VA_ARGS__}}, folder_list, folder_read_at, NULL})

static void every_form_gives_the_live_members(void) {
  const char *ids = "1ac11cea99d14db1 589db43841dc807d be9bf8d745c33516 f7e26d37f07a96ad ";
  const char *forms[] = {DEGRADED "member-list.json", DEGRADED "member-list.table.txt", DEGRADED "peer-members.json"};
  for (size_t i = 0; i < COUNT(forms); i++) CHECK(values_are(text_in(forms[i]), "id", ids));
  CHECK(values_are(GET(roster_inspect_read_files, S("backup"), FILES(DEGRADED, "snapshot.db")), "id", ids));

  bool is_file;
  OK(roster_inspect_is_etcd_file(head_of(DEGRADED "snapshot.db"), &is_file));
  CHECK(is_file);
  OK(roster_inspect_is_etcd_file(head_of(forms[0]), &is_file));
  CHECK(!is_file);
  FAILS(roster_inspect_read_text(S("paste"), bytes_of("hello"), &result), MALFORMED);
}

static void a_reply_is_read(void) {
  roster_str *path, *body;
  OK(roster_request_path(S("version"), &path));
  OK(roster_request_body(S("version"), &body));
  CHECK(str_is(*(roster_str *)keep(path), "/version") && !body);
  FAILS(roster_request_path(S("other"), &path), INVALID_ARGUMENT);
  roster_json reply = J(
      "{\"endpoint\":\"http://m1:2379\",\"request\":\"version\",\"age_ms\":0,\"response\":{\"kind\":\"http\","
      "\"status\":200,\"body\":\"{\\\"etcdserver\\\":\\\"3.6.14\\\",\\\"etcdcluster\\\":\\\"3.6.0\\\"}\"}}");
  CHECK(values_are(GET(roster_inspect_read_reply, reply), "binary_version", "3.6.14 "));
}

static void a_directory_shows_its_stale_learners_and_history(void) {
  const roster_files *files = FILES(FIXTURES "3.5.16/stale-learner/data-dir.m1/", FIRST_WAL, "member/snap/db");
  roster_json evidence = GET(roster_inspect_read_files, S("m1"), files);
  CHECK(has(GET(roster_inspect_status, evidence, DEFAULTS), "\"code\":\"stale-learner\""));

  roster_json *history;
  roster_cluster *cluster;
  roster_member_list *members;
  OK(roster_inspect_read_history(S("m1"), files, NULL, &history, &cluster));
  CHECK(values_are(*(roster_json *)keep(history), "cluster_id", "16949462595e92a4 "));
  OK(roster_cluster_members(keep(cluster), &members));
  keep(members);
  CHECK(members->len == 3 && members->items[0].id == 0x760c45a0a73d5b91 && !members->items[0].is_learner);

  roster_str *severity;
  roster_str_list *codes;
  OK(roster_finding_code_all(&codes));
  keep(codes);
  CHECK(str_is(codes->items[0], "quorum-lost"));
  OK(roster_finding_code_severity(codes->items[0], &severity));
  CHECK(str_is(*(roster_str *)keep(severity), "blocking"));
}

static int bad_sector(void *f, roster_str path, uint64_t offset, uint8_t *buffer, size_t len, roster_reply *reply) {
  (void)f, (void)path, (void)offset, (void)buffer, (void)len;
  roster_reply_fail(reply, S("bad sector"));
  return EIO;
}

static void a_failed_read_keeps_its_cause(void) {
  roster_files files = *FILES(DEGRADED, "snapshot.db");
  files.read_at = bad_sector;
  roster_error *error = keep(roster_inspect_read_files(S("backup"), &files, &result));
  CHECK(error && error->code == ROSTER_ERROR_STORAGE && error->storage_status == EIO);
  CHECK(str_is(field(error, "cause")->text, "bad sector"));
  error = keep(roster_inspect_read_files(S("backup"), FILES(DEGRADED, "absent"), &result));
  CHECK(error && error->storage_status == ENOENT);

  files.read_at = NULL;
  FAILS(roster_inspect_read_files(S("backup"), &files, &result), INVALID_ARGUMENT);
  FAILS(roster_inspect_read_files(S("backup"), NULL, &result), INVALID_ARGUMENT);
  FAILS(roster_inspect_read_files(S("backup"), FILES(DEGRADED, "metrics.txt"), &result), MALFORMED);
}

static void only_the_dead_voter_may_go(void) {
  roster_json evidence = degraded(), remove_m2 = J("{\"kind\":\"remove\",\"member\":\"m2\"}");
  roster_json remove_m3 = J("{\"kind\":\"remove\",\"member\":\"m3\"}");
  roster_json report = GET(roster_inspect_status, evidence, DEFAULTS);
  CHECK(values_are(report, "cluster_id", "b8248c180ab29f76 ") && has(report, "\"quorum\":2,\"failure_tolerance\":0"));
  roster_json verdict = GET(roster_inspect_check, evidence, remove_m2, DEFAULTS);
  CHECK(has(verdict, "\"safe\":false") && values_are(verdict, "etcd_error", "etcdserver: unhealthy cluster "));
  CHECK(answer_of(verdict) == ROSTER_ANSWER_BLOCKED);
  CHECK(answer_of(GET(roster_inspect_check, evidence, remove_m3, DEFAULTS)) == ROSTER_ANSWER_FINE);
  FAILS(roster_advice_answer(evidence, &(roster_answer){0}), INVALID_ARGUMENT);
  CHECK(has(GET(roster_inspect_check, evidence, remove_m3, J("{\"down\":[\"m2\"]}")), "\"safe\":false"));
  FAILS(roster_inspect_check(evidence, remove_m3, J("{\"dwon\":[\"m2\"]}"), &result), INVALID_ARGUMENT);

  roster_cluster *cluster;
  roster_json seen = GET(roster_inspect_observe, evidence, DEFAULTS, &cluster);
  CHECK(has(GET(roster_inspect_check_cluster, keep(cluster), seen, remove_m2), "\"safe\":false"));
}

static void a_joiner_needs_every_member(void) {
  roster_str args[] = {STR("--initial-advertise-peer-urls=http://127.36.5.4:2380"),
                       STR("--initial-cluster=m1=http://127.36.5.1:2380,m4=http://127.36.5.4:2380")};
  roster_bytes env = bytes_of("ETCD_NAME=m4\nETCD_INITIAL_CLUSTER_STATE=existing\n");
  roster_json evidence = degraded(), from_env = GET(roster_inspect_read_settings, S("env"), env);
  roster_json from_args = GET(roster_join_settings_from_args, ((roster_str_list){args, COUNT(args)}));
  roster_json settings = GET(roster_join_settings_merge, from_env, from_args);
  roster_json verdict = GET(roster_inspect_check_join, evidence, settings, DEFAULTS);
  CHECK(has(verdict, "\"will_join\":false") && has(verdict, "\"code\":\"member-count-unequal\""));

  roster_cluster *cluster;
  roster_str *rendered;
  (void)GET(roster_inspect_observe, evidence, DEFAULTS, &cluster);
  roster_json flags = GET(roster_inspect_joiner_flags, keep(cluster), 0x589db43841dc807d, S("m4"));
  OK(roster_inspect_render_flags(flags, S("env"), &rendered));
  keep(rendered);
  settings = GET(roster_inspect_read_settings, S("env"), bytes_of(rendered->data));
  CHECK(has(GET(roster_inspect_check_join, evidence, settings, DEFAULTS), "\"will_join\":true"));
}

static void the_dead_go_before_anything_is_added(void) {
  const char *actions = "remove remove add-learner start wait promote ";
  roster_json evidence = degraded();
  roster_json goal = J(
      "{\"kind\":\"members\",\"members\":"
      "\"m1=http://127.36.5.1:2380,m2=http://127.36.5.2:2380,m5=http://127.36.5.5:2380\"}");
  CHECK(values_are(GET(roster_inspect_plan, evidence, goal, DEFAULTS), "action", actions));
  CHECK(values_are(GET(roster_inspect_next_step, evidence, goal, DEFAULTS), "action", "remove "));

  roster_cluster *cluster;
  roster_json seen = GET(roster_inspect_observe, evidence, DEFAULTS, &cluster);
  CHECK(values_are(GET(roster_inspect_plan_cluster, keep(cluster), seen, goal, DEFAULTS), "action", actions));
  CHECK(values_are(GET(roster_inspect_next_cluster_step, cluster, seen, goal, DEFAULTS), "action", "remove "));

  bool unhealthy, denied;
  OK(roster_inspect_should_wait_out(S("etcdserver: unhealthy cluster"), &unhealthy));
  OK(roster_inspect_should_wait_out(S("etcdserver: permission denied"), &denied));
  CHECK(unhealthy && !denied);
}

static void a_verdicts_causes_are_structs(void) {
  roster_json evidence = degraded();
  roster_json verdict = GET(roster_inspect_check, evidence, J("{\"kind\":\"remove\",\"member\":\"m2\"}"), DEFAULTS);
  roster_cause_list *causes;
  OK(roster_advice_causes(verdict, &causes));
  keep(causes);
  bool is_refused = false, is_unsafe = false, names_m3 = false;
  for (const roster_cause *cause = causes->items; cause != causes->items + causes->len; cause++) {
    CHECK(cause->message.len);
    is_refused |= str_is(cause->code, "unhealthy-cluster");
    is_unsafe |= str_is(cause->code, "would-lose-quorum");
    for (size_t at = 0; at < cause->members.len; at++) names_m3 |= cause->members.items[at] == 0xf7e26d37f07a96ad;
  }
  CHECK(is_refused && is_unsafe && names_m3);

  verdict = GET(roster_inspect_check, evidence, J("{\"kind\":\"remove\",\"member\":\"m3\"}"), DEFAULTS);
  OK(roster_advice_causes(verdict, &causes));
  keep(causes);
  CHECK(causes->len == 0);
  FAILS(roster_advice_causes(evidence, &causes), INVALID_ARGUMENT);
}

static void a_plans_steps_are_structs(void) {
  roster_json goal = J("{\"kind\":\"members\",\"members\":\"m1=http://127.36.5.1:2380,m2=http://127.36.5.2:2380,"
                       "m5=http://127.36.5.5:2380\"}");
  roster_json plan = GET(roster_inspect_plan, degraded(), goal, DEFAULTS);
  roster_step_list *steps;
  OK(roster_plan_steps(plan, &steps));
  keep(steps);
  CHECK(answer_of(plan) == ROSTER_ANSWER_FINE && steps->len == 6);
  const roster_step *first = &steps->items[0], *start = &steps->items[3];
  CHECK(first->action == ROSTER_ACTION_REMOVE && first->change->kind == ROSTER_CHANGE_REMOVE);
  CHECK(first->member_id && first->change->id == first->member_id && !first->flags.len && !first->outage);
  CHECK(start->action == ROSTER_ACTION_START && str_is(start->member, "m5") && !start->change && start->flags.len);
  FAILS(roster_plan_steps(goal, &steps), INVALID_ARGUMENT);
}

static void a_migration_needs_the_version_file(void) {
#define TARGET "\"target_version\":\"3.5.14\",\"target_storage\":\"etcd3\",\"bundled_versions\":[\"3.5.14\"]}"
  roster_json unmarked = J("{\"has_data\":true," TARGET), marked = J("{\"version_file\":\"3.5.12/etcd3\"," TARGET);
  CHECK(answer_of(GET(roster_inspect_plan_migration, unmarked)) == ROSTER_ANSWER_BLOCKED);
  CHECK(answer_of(GET(roster_inspect_plan_migration, marked)) == ROSTER_ANSWER_FINE);
}

static void a_stored_version_must_be_readable(void) {
  roster_json reports = J("[{\"member\":\"a\",\"encoding_version\":\"v1\",\"decodable_versions\":[\"v1\"]}]");
  roster_str stored = STR("v2");
  roster_json agreement = GET(roster_inspect_check_encodings, reports, ((roster_str_list){&stored, 1}));
  CHECK(values_are(agreement, "common_encoding_version", "v1 ") && has(agreement, "\"all_read_stored\":false"));
}

static void a_run_ends_when_nothing_answers(void) {
  roster_observer *observer;
  roster_applier *applier;
  OK(roster_observer_new(J("{\"endpoints\":[\"a:2379\"]}"), &observer));
  CHECK(has(GET(roster_observer_look, observer, 0), "\"path\":\"/etcdserverpb.Maintenance/Status\""));
  CHECK(has(GET(roster_observer_advance, observer, 5000, J("[]")), "no answer within 5 s"));
  OK(roster_observer_applier(observer, J("{\"kind\":\"remove\",\"member\":\"a\"}"), J("{}"), &applier));
  CHECK(has(GET(roster_applier_advance, applier, 0, J("[]")), "\"ending\":null"));
  CHECK(has(GET(roster_applier_advance, applier, 60000, J("[]")), "\"code\":\"no-plan\""));
  roster_free(applier);
  roster_reservation *reservation;
  OK(roster_observer_reservation(observer, J("{\"hosts\":[\"a\"]}"), (roster_str)STR("a drain"), 60000, J("{}"),
                                 &reservation));
  CHECK(has(GET(roster_reservation_advance, reservation, 0, J("[]")), "\"verdict\":null"));
  CHECK(has(GET(roster_reservation_advance, reservation, 60000, J("[]")), "\"answer\":\"unknown\""));
  roster_free(reservation);
  roster_free(observer);
}

// A turn's memory, without the escapes that it has as a JSON string. It lasts until the next call.
static roster_str memory_of(roster_json turn) {
  static char text[4096];
  size_t len = 0;
  for (const char *at = strstr(turn.text.data, "\"memory\":\"") + strlen("\"memory\":\""); *at != '"'; at++) {
    CHECK(len < sizeof text);
    text[len++] = *at == '\\' ? *++at : *at;
  }
  return (roster_str){text, len};
}

static void a_declared_cluster_is_planned_for_repaired_and_restored(void) {
  roster_json list = text_in(HEALTHY "member-list.json"), status = text_in(HEALTHY "endpoint-status.json");
  roster_json evidence = GET(roster_evidence_merge, list, status);
  roster_json report = GET(roster_inspect_status, evidence, DEFAULTS);
  roster_json listed = GET(roster_status_report_declared, report);
  roster_str *yaml;
  OK(roster_declared_cluster_to_yaml(listed, &yaml));
  keep(yaml);
  char text[2048];
  snprintf(text, sizeof text, "%s  - {name: m4, peer-urls: ['http://127.36.1.4:2380']}\n", yaml->data);
  const char *declared = GET(roster_inspect_read_declared, S("file"), bytes_of(text)).text.data;

  snprintf(text, sizeof text, "{\"kind\":\"declared\",\"cluster\":%s}", declared);
  CHECK(values_are(GET(roster_inspect_plan, evidence, J(text), DEFAULTS), "action", "add-learner start wait promote "));

  snprintf(text, sizeof text, "{\"declared\":%s,\"settle_ms\":1000}", declared);
  roster_json first = GET(roster_inspect_next_repair, evidence, J(text), S(""), 0);
  CHECK(has(first, "\"repair\":null"));
  CHECK(has(GET(roster_inspect_next_repair, evidence, J(text), memory_of(first), 1000), "\"kind\":\"join\""));

  snprintf(text, sizeof text, "{\"declared\":%s}", declared);
  CHECK(answer_of(GET(roster_inspect_plan_restore, evidence, S("backup.db"), J(text))) == ROSTER_ANSWER_BLOCKED);
  roster_json restore = GET(roster_inspect_plan_restore, list, S("backup.db"), J(text));
  CHECK(has(restore, "\"m4\":\"etcdutl snapshot restore backup.db --name=m4 "));
}

#define RUN(test)                                   \
  do {                                              \
    current_case = #test;                           \
    test();                                         \
    while (kept_len) roster_free(kept[--kept_len]); \
    puts("ok " #test);                              \
  } while (0)

int main(void) {
  RUN(every_form_gives_the_live_members);
  RUN(a_reply_is_read);
  RUN(a_directory_shows_its_stale_learners_and_history);
  RUN(a_failed_read_keeps_its_cause);
  RUN(only_the_dead_voter_may_go);
  RUN(a_joiner_needs_every_member);
  RUN(the_dead_go_before_anything_is_added);
  RUN(a_verdicts_causes_are_structs);
  RUN(a_plans_steps_are_structs);
  RUN(a_migration_needs_the_version_file);
  RUN(a_stored_version_must_be_readable);
  RUN(a_run_ends_when_nothing_answers);
  RUN(a_declared_cluster_is_planned_for_repaired_and_restored);
  return 0;
}
