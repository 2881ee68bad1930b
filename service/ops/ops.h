/* The handlers in the table of operations, but for those in service/history/. */
#ifndef SERVICE_OPS_OPS_H
#define SERVICE_OPS_OPS_H

#include "service/common/labels.h"
#include "service/worlds/call.h"

/* about.c */
collide_status op_hello(world_call *call);
collide_status op_status(world_call *call);

/* worlds.c */
extern const wire_field worlds_fields[];
collide_status op_worlds(read_call *call);
/* The loaded worlds, as `worlds` lists them. */
void loaded_worlds_write(service *host, wire_buffer *out);

/* lifetime.c */
collide_status op_open(world_call *call);
collide_status op_close(world_call *call);
collide_status op_finish(world_call *call);
collide_status op_drop(world_call *call);
collide_status op_fork(read_call *call);

/* backup.c */
collide_status op_backup(read_call *call);
collide_status op_rescue(world_call *call);
collide_status op_restore(world_call *call);

/* step.c */
collide_status op_step(world_call *call);
collide_status op_submit(world_call *call);

/* look.c */
collide_status op_state(world_call *call);
collide_status op_logged_state(read_call *call);
collide_status op_query(world_call *call);

/* relay.c */
collide_status op_log(read_call *call);
collide_status op_dropped_log(read_call *call);
collide_status op_dropped_ticks(read_call *call);
collide_status op_hold(read_call *call);
collide_status op_release(read_call *call);
void holds_write(wire_buffer *out, service *host);

/* replay.c */
collide_status op_replay(read_call *call);

/* settings.c */
extern const wire_field settings_fields[];
store_settings settings_default(void);
/* Changes the settings that the request names. */
collide_status settings_read(const wire_value *fields, store_settings *settings,
                             collide_error *error);
/* Refuses a change to those that are fixed when a world is made. */
collide_status settings_check_fixed(const store_settings *old, const store_settings *asked,
                                    collide_error *error);
void settings_write(const wire_map *out, const store_settings *settings);
/* `tick`, `first_tick`, `hash`, `finished` and the settings. */
void info_write(const wire_map *out, const store_info *info);
/* Those, and its times and labels. */
void match_write(const wire_map *out, const store_info *info, const store_labels *labels);

#endif
