// Founds a cluster, adds a learner through storage of its own, and reopens from that storage.
//
//   cc quickstart.c $(pkg-config --cflags --libs roster) && ./a.out [INITIAL_CLUSTER [TOKEN]]

#include <inttypes.h>
#include <roster.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// A toy store. A real one makes each batch atomic and durable.
struct row {
  struct row *next;
  char bucket[64], key[64];
  size_t len;
  uint8_t value[];
};

static int load_rows(void *user_data, roster_reply *reply) {
  for (struct row *row = *(struct row **)user_data; row; row = row->next) {
    roster_record record = {roster_str_of(row->bucket), roster_str_of(row->key), {row->value, row->len}};
    roster_reply_records(reply, (roster_record_list){&record, 1});
  }
  return 0;
}

static int write_rows(void *user_data, roster_write_list batch, roster_reply *reply) {
  for (size_t i = 0; i < batch.len; i++) {
    const roster_write *write = &batch.items[i];
    struct row **link = user_data;
    while (*link && (strcmp((*link)->bucket, write->bucket.data) || strcmp((*link)->key, write->key.data))) {
      link = &(*link)->next;
    }
    struct row *row = *link;
    if (row) *link = row->next;
    free(row);
    if (write->is_delete) continue;

    if (!(row = malloc(sizeof *row + write->value.len))) {
      roster_reply_fail(reply, roster_str_of("out of memory"));
      return 1;
    }
    snprintf(row->bucket, sizeof row->bucket, "%s", write->bucket.data);
    snprintf(row->key, sizeof row->key, "%s", write->key.data);
    memcpy(row->value, write->value.data, row->len = write->value.len);
    row->next = *link;
    *link = row;
  }
  return 0;
}

static void must(roster_error *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", error->message.data);
  roster_free(error);
  exit(1);
}

static void apply(roster_machine *machine, const roster_entry *entry) {
  roster_outcome *outcome;
  must(roster_machine_apply(machine, entry, &outcome));
  if (outcome->rejection) printf("rejected: %s\n", outcome->rejection->message.data);
  for (size_t i = 0; i < outcome->added_peers.len; i++) {
    printf("connect to %" PRIx64 "\n", outcome->added_peers.items[i].id);
  }
  roster_free(outcome);
}

int main(int argc, char **argv) {
  roster_str initial_cluster = roster_str_of(argc > 1 ? argv[1] : "default=http://localhost:2380");
  roster_str token = roster_str_of(argc > 2 ? argv[2] : "etcd-cluster");

  roster_settings settings = {.rules = roster_rules_etcd(roster_str_of("3.6.14")), .dialect = ROSTER_DIALECT_ETCD};
  roster_cluster *founders;
  roster_member_list *members;
  roster_entry_list *log;
  must(roster_cluster_from_initial_cluster(&settings.rules, initial_cluster, token, &founders));
  must(roster_cluster_bootstrap_entries(founders, settings.dialect, &log));
  must(roster_cluster_members(founders, &members));
  must(roster_cluster_id(founders, &settings.cluster_id));
  settings.local_id = members->items[0].id;
  printf("cluster %" PRIx64 "\n", settings.cluster_id);

  struct row *rows = NULL;
  roster_storage storage = {.user_data = &rows, .load = load_rows, .write = write_rows};
  roster_machine *machine;
  must(roster_machine_open(&settings, &storage, &machine));
  for (size_t i = 0; i < log->len; i++) apply(machine, &log->items[i]);

  // The guards need to know who leads and who is connected.
  size_t size = 64 * (members->len + 1);
  char *seen = malloc(size);
  if (!seen) return 1;
  int at = snprintf(seen, size, "{\"leader\": \"%" PRIx64 "\", \"members\": [", settings.local_id);
  for (size_t i = 0; i < members->len; i++) {
    at += snprintf(seen + at, size - (size_t)at, "{\"id\": \"%" PRIx64 "\", \"up\": true, \"connected_ms\": 6000}%s",
                   members->items[i].id, i + 1 < members->len ? "," : "]}");
  }

  roster_str url = roster_str_of("http://learner.example.test:2380");
  roster_member *learner;
  must(roster_cluster_new_member(roster_machine_cluster(machine), (roster_str_list){&url, 1}, time(NULL), &learner));
  learner->is_learner = true;
  roster_change add = {.kind = ROSTER_CHANGE_ADD, .member = learner};
  roster_proposal *proposal;
  must(roster_machine_propose(machine, &add, roster_json_of(seen), 1, &proposal));

  // Raft would replicate the proposal, and hand it back committed.
  apply(machine, &(roster_entry){proposal->kind, .term = 2, .index = log->len + 1, .data = proposal->data});
  roster_free(machine);

  roster_configuration *raft;
  must(roster_machine_open(&settings, &storage, &machine));
  must(roster_cluster_configuration(roster_machine_cluster(machine), &raft));
  printf("reopened with %zu members, %zu of them learning\n", raft->voters.len + raft->learners.len,
         raft->learners.len);

  void *owned[] = {raft, machine, proposal, learner, log, members, founders};
  for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) roster_free(owned[i]);
  for (struct row *next; rows; rows = next) {
    next = rows->next;
    free(rows);
  }
  free(seen);
  return 0;
}
