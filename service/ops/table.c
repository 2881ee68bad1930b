#include "service/ops/table.h"

#include "service/history/history.h"
#include "service/ops/ops.h"

static const wire_field no_fields[] = {{0}};
static const wire_field open_fields[] = {
    {.name = "labels"},
    {.name = "discard_queue"},
    {.more = settings_fields},
};
static const wire_field step_fields[] = {
    {.name = "tick"},   {.name = "dt"},      {.name = "want"},
    {.name = "packed"}, {.name = "queries"}, {.more = command_fields},
};
static const wire_field submit_fields[] = {
    {.name = "source"},
    {.name = "seq"},
    {.more = command_fields},
};
static const wire_field fork_fields[] = {{.name = "name", .required = true}, {.name = "at"}, {0}};
static const wire_field backup_fields[] = {{.name = "name"}, {0}};
static const wire_field restore_fields[] = {{.name = "name"}, {.name = "path"}, {0}};
static const wire_field replay_fields[] = {
    {.name = "from"}, {.name = "to"}, {.name = "limit"}, {.name = "cursor"}, {0},
};
static const wire_field log_fields[] = {{.name = "after"}, {.name = "limit"}, {0}};
static const wire_field dropped_log_fields[] = {
    {.name = "name", .required = true},
    {.name = "uid", .required = true},
    {.more = log_fields},
};
static const wire_field dropped_ticks_fields[] = {
    {.name = "name", .required = true},
    {.name = "uid", .required = true},
    {.more = history_ticks_fields},
};
static const wire_field release_fields[] = {{.name = "name", .required = true}, {0}};
static const wire_field hold_fields[] = {
    {.name = "owner"},     {.name = "destination"}, {.name = "take"},
    {.name = "delivered"}, {.name = "limit"},       {.more = release_fields},
};

const operation operations[] = {
    {.name = "step", .fields = step_fields, .writes = true, .run = op_step},
    {.name = "submit", .fields = submit_fields, .writes = true, .run = op_submit},
    {.name = "query", .fields = history_query_fields, .run = op_query, .read = history_query},
    {.name = "state", .fields = history_state_fields, .run = op_state, .read = op_logged_state},
    {.name = "snapshot", .fields = history_snapshot_fields, .read = history_snapshot},

    {.name = "open", .fields = open_fields, .writes = true, .run = op_open},
    {.name = "close", .fields = no_fields, .writes = true, .run = op_close},
    {.name = "finish", .fields = no_fields, .writes = true, .run = op_finish},
    {.name = "drop", .fields = no_fields, .writes = true, .run = op_drop},
    {.name = "fork", .fields = fork_fields, .writes = true, .read = op_fork},
    {.name = "backup",
     .fields = backup_fields,
     .writes = true,
     .run = op_rescue,
     .read = op_backup},
    {.name = "restore", .fields = restore_fields, .writes = true, .run = op_restore},

    {.name = "hello", .fields = no_fields, .names_no_world = true, .run = op_hello},
    {.name = "status", .fields = no_fields, .names_no_world = true, .run = op_status},
    {.name = "worlds", .fields = worlds_fields, .names_no_world = true, .read = op_worlds},

    {.name = "ticks", .fields = history_ticks_fields, .read = history_ticks},
    {.name = "contacts", .fields = history_contacts_fields, .read = history_contacts},
    {.name = "track", .fields = history_track_fields, .read = history_track},
    {.name = "lives", .fields = history_lives_fields, .read = history_lives},
    {.name = "marks", .fields = history_marks_fields, .read = history_marks},
    {.name = "resolve", .fields = history_resolve_fields, .read = history_resolve},
    {.name = "timeline", .fields = history_timeline_fields, .read = history_timeline},
    {.name = "explain", .fields = history_explain_fields, .read = history_explain},
    {.name = "verify", .fields = history_verify_fields, .read = history_verify},
    {.name = "sql", .fields = history_sql_fields, .runs_sql = true, .read = history_sql},
    {.name = "export", .fields = history_export_fields, .read = history_export},
    {.name = "replay", .fields = replay_fields, .read = op_replay},

    {.name = "log", .fields = log_fields, .read = op_log},
    {.name = "dropped_log",
     .fields = dropped_log_fields,
     .names_no_world = true,
     .read = op_dropped_log},
    {.name = "dropped_ticks",
     .fields = dropped_ticks_fields,
     .names_no_world = true,
     .read = op_dropped_ticks},
    {.name = "hold",
     .fields = hold_fields,
     .writes = true,
     .names_no_world = true,
     .read = op_hold},
    {.name = "release",
     .fields = release_fields,
     .writes = true,
     .names_no_world = true,
     .read = op_release},
    {0},
};
