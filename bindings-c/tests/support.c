#include "support.h"

#include <stdio.h>
#include <stdlib.h>

const char *current_case = "";

void check(bool holds, const char *file, int line, const char *text) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s: %s\n", file, line, current_case, text);
  _Exit(1);
}

void expect_code(roster_error *error, uint32_t code, const char *file, int line) {
  check((error ? error->code : 0) == code, file, line, error ? error->message.data : "it did not fail");
  roster_free(error);
}

bool str_is(roster_str str, const char *text) { return str.data && same_str(str, roster_str_of(text)); }

bool same_str(roster_str a, roster_str b) { return a.len == b.len && (!a.len || !memcmp(a.data, b.data, a.len)); }

bool same_bytes(roster_bytes a, roster_bytes b) { return a.len == b.len && (!a.len || !memcmp(a.data, b.data, a.len)); }

bool same_strs(roster_str_list a, roster_str_list b) {
  bool same = a.len == b.len;
  for (size_t i = 0; same && i < a.len; i++) same = same_str(a.items[i], b.items[i]);
  return same;
}

bool same_ids(roster_id_list a, roster_id_list b) {
  return a.len == b.len && (!a.len || !memcmp(a.items, b.items, a.len * sizeof *a.items));
}

bool same_clusters(const roster_cluster *a, const roster_cluster *b) {
  bool same;
  OK(roster_cluster_equal(a, b, &same));
  return same;
}

static bool same_member(const roster_member *a, const roster_member *b) {
  bool same = a->id == b->id && same_str(a->name, b->name) && same_strs(a->peer_urls, b->peer_urls) &&
              same_strs(a->client_urls, b->client_urls) && a->is_learner == b->is_learner &&
              a->labels.len == b->labels.len;
  for (size_t i = 0; same && i < a->labels.len; i++) {
    same = same_str(a->labels.items[i].key, b->labels.items[i].key) &&
           same_str(a->labels.items[i].value, b->labels.items[i].value);
  }
  return same;
}

bool has_members(const roster_cluster *cluster, roster_member_list expected) {
  roster_member_list *members;
  OK(roster_cluster_members(cluster, &members));
  bool same = members->len == expected.len;
  for (size_t i = 0; same && i < expected.len; i++) same = same_member(&members->items[i], &expected.items[i]);
  roster_free(members);
  return same;
}

const roster_field *field(const roster_error *error, const char *name) {
  for (size_t i = 0; i < error->fields.len; i++) {
    if (str_is(error->fields.items[i].name, name)) return &error->fields.items[i];
  }
  return NULL;
}

static roster_record *find(const memory *store, roster_str bucket, roster_str key) {
  for (size_t i = 0; i < store->len; i++) {
    if (same_str(store->records[i].key, key) && same_str(store->records[i].bucket, bucket)) return &store->records[i];
  }
  return NULL;
}

static void *copy(const void *data, size_t len) {
  void *block = malloc(len + 1);
  CHECK(block);
  return memcpy(block, data, len);
}

static void discard(memory *store, roster_record *record) {
  free((void *)record->bucket.data);
  free((void *)record->key.data);
  free((void *)record->value.data);
  *record = store->records[--store->len];
}

int memory_load(void *user_data, roster_reply *reply) {
  memory *store = user_data;
  roster_reply_records(reply, (roster_record_list){store->records, store->len});
  return 0;
}

int memory_write(void *user_data, roster_write_list batch, roster_reply *reply) {
  (void)reply;
  memory *store = user_data;
  store->records = realloc(store->records, (store->len + batch.len + 1) * sizeof *store->records);
  CHECK(store->records);
  for (size_t i = 0; i < batch.len; i++) {
    roster_write write = batch.items[i];
    roster_record *old = find(store, write.bucket, write.key);
    if (old) discard(store, old);
    if (write.is_delete) continue;
    store->records[store->len++] = (roster_record){
        {copy(write.bucket.data, write.bucket.len), write.bucket.len},
        {copy(write.key.data, write.key.len), write.key.len},
        {copy(write.value.data, write.value.len), write.value.len},
    };
  }
  return 0;
}

roster_storage memory_storage(memory *store) { return (roster_storage){store, memory_load, memory_write, NULL}; }

bool memory_holds(const memory *store, roster_record_list expected) {
  bool same = store->len == expected.len;
  for (size_t i = 0; same && i < expected.len; i++) {
    const roster_record *record = find(store, expected.items[i].bucket, expected.items[i].key);
    same = record && same_bytes(record->value, expected.items[i].value);
  }
  return same;
}

void memory_clear(memory *store) {
  while (store->len) discard(store, &store->records[0]);
  free(store->records);
  store->records = NULL;
}
