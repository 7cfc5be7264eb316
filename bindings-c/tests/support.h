// Checks, comparisons and storage for the tests.
#ifndef SUPPORT_H
#define SUPPORT_H

#include <roster.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define STR(literal) {literal, sizeof literal - 1}
#define CHECK(condition) check(condition, __FILE__, __LINE__, #condition)
#define OK(call) expect_code(call, 0, __FILE__, __LINE__)
#define FAILS(call, code) expect_code(call, ROSTER_ERROR_##code, __FILE__, __LINE__)

// The name of the case, for a failure to print.
extern const char *current_case;

void check(bool holds, const char *file, int line, const char *text);
// Frees the error.
void expect_code(roster_error *error, uint32_t code, const char *file, int line);

bool str_is(roster_str str, const char *text);
bool same_str(roster_str a, roster_str b);
bool same_bytes(roster_bytes a, roster_bytes b);
bool same_strs(roster_str_list a, roster_str_list b);
bool same_ids(roster_id_list a, roster_id_list b);
bool same_clusters(const roster_cluster *a, const roster_cluster *b);
bool has_members(const roster_cluster *cluster, roster_member_list expected);
// NULL if the error has no such field.
const roster_field *field(const roster_error *error, const char *name);

// Storage in memory. Start it zeroed.
typedef struct {
  roster_record *records;
  size_t len;
} memory;

int memory_load(void *store, roster_reply *reply);
int memory_write(void *store, roster_write_list batch, roster_reply *reply);
roster_storage memory_storage(memory *store);
bool memory_holds(const memory *store, roster_record_list expected);
void memory_clear(memory *store);

#endif
