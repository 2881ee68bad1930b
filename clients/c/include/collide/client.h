/* libcollide-client: talks to collided. Lengths are in the game's own units.
 *
 * One thread at a time uses a client and all that is made from it. A forked child may go on using
 * them, and connects afresh. In every struct that a call takes, zero means the default, and a NULL
 * struct is all defaults; `reserved` stays zero and is room for later fields. `error` may be NULL.
 * Calls copy what they are given. */
#ifndef COLLIDE_CLIENT_H
#define COLLIDE_CLIENT_H

#include <collide/packed.h>
#include <collide/types.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct collide_client collide_client;         /* a connection to a daemon */
typedef struct collide_remote collide_remote;         /* one world in that daemon */
typedef struct collide_subscriber collide_subscriber; /* one stream of one world */
typedef struct collide_follower collide_follower;     /* one stream of every world */

typedef struct collide_xy {
    double x, y;
} collide_xy;

/* One msgpack value. */
typedef struct collide_bytes {
    const void *data;
    size_t size;
} collide_bytes;

/* ---- Connecting ---- */

typedef struct collide_client_options {
    const char *endpoint; /* $COLLIDE_ENDPOINT, or else tcp://127.0.0.1:7420 */
    const char *publish;  /* where the streams are; by default, where the daemon says */
    /* CURVE, as 40 characters of Z85 each. Give both or neither. */
    const char *server_key, *secret_key;
    int32_t timeout_ms; /* for each request, restarts included: 10000. Negative: for ever */
    int32_t connect_ms; /* for something to be listening at first: `timeout_ms` */
    uint64_t reserved[8];
} collide_client_options;

typedef struct collide_daemon_options {
    const char *program; /* $COLLIDED, or else a collided beside this program or on PATH */
    const char *data;    /* the folder of worlds; by default a temporary one, removed at the end */
    const char *const *files;     /* in place of `data`, world files to serve read-only */
    const char *const *arguments; /* more flags for collided. Both lists end with NULL */
    int32_t timeout_ms;
    uint64_t reserved[8];
} collide_daemon_options;

/* Returns once the daemon has answered. */
COLLIDE_API collide_status collide_connect(const collide_client_options *options,
                                           collide_client **client, collide_error *error);

/* Starts a private daemon and connects to it. It is started again if it dies, and it ends with
 * collide_disconnect() or with this process. */
COLLIDE_API collide_status collide_start(const collide_daemon_options *options,
                                         collide_client **client, collide_error *error);

/* Frees the client with its remotes, subscribers and followers. */
COLLIDE_API void collide_disconnect(collide_client *client);

COLLIDE_API const char *collide_endpoint(const collide_client *client);
COLLIDE_API int collide_daemon_pid(const collide_client *client); /* of a private one, or 0 */

/* ---- Any request ---- */

/* Sends one msgpack map. `reply` is set for a refusal too, and lasts until the next such call.
 * After a restart the request is sent again, if that cannot apply it twice. */
COLLIDE_API collide_status collide_call(collide_client *client, const void *request, size_t size,
                                        collide_bytes *reply, collide_error *error);

/* The same in JSON. Ids stay whole, and a bin comes back as an array of its bytes. `reply` is
 * NULL if none came. */
COLLIDE_API collide_status collide_call_json(collide_client *client, const char *request,
                                             const char **reply, collide_error *error);

/* A msgpack value as JSON, or NULL if it is malformed. It lasts until the next such call. */
COLLIDE_API const char *collide_to_json(collide_client *client, const void *value, size_t size);

/* ---- Worlds ---- */

typedef enum collide_clock {
    COLLIDE_CLOCK_AS_IS,
    COLLIDE_CLOCK_MANUAL,
    COLLIDE_CLOCK_AUTO
} collide_clock;

/* A setting left at zero takes its default in a new world, and stays as it is in an old one. */
typedef struct collide_open_options {
    double tick_rate, cell_size;
    uint64_t keep_ticks, keep_bytes;
    uint32_t precision;
    collide_direction down;
    collide_clock clock;
    const char *const *labels; /* a name and its value, and so on, and then NULL */
    uint64_t reserved[7];
} collide_open_options;

/* Makes the world, or joins it at its latest tick. */
COLLIDE_API collide_status collide_open(collide_client *client, const char *name,
                                        const collide_open_options *options, collide_remote **world,
                                        collide_error *error);

/* Joins a world that exists and changes nothing, so it suits a read-only key or file. */
COLLIDE_API collide_status collide_join(collide_client *client, const char *name,
                                        collide_remote **world, collide_error *error);

/* Frees the handle. The world lives on. */
COLLIDE_API void collide_leave(collide_remote *world);

/* The tick at which it was joined, or that its last step made. */
COLLIDE_API uint64_t collide_last_tick(const collide_remote *world);

/* What tells this world from any other that has had its name: 32 hex digits. If another takes the
 * name, the handle's next request does nothing but move it there and give COLLIDE_UNDONE. */
COLLIDE_API const char *collide_uid(const collide_remote *world);

COLLIDE_API collide_status collide_fork(collide_remote *world, uint64_t at, const char *name,
                                        collide_error *error);
COLLIDE_API collide_status collide_backup(collide_remote *world, const char *name,
                                          collide_error *error);
COLLIDE_API collide_status collide_close(collide_remote *world, collide_error *error);
COLLIDE_API collide_status collide_finish(collide_remote *world, collide_error *error);
COLLIDE_API collide_status collide_drop(collide_remote *world, collide_error *error);

/* ---- Commands ----
 *
 * These gather until the next step or submit, which also reports any fault in them. */

typedef struct collide_box_def {
    collide_xy centre, size;
} collide_box_def;

/* The shape of every cell that has this value, relative to the cell's least corner. With neither
 * `polygon` nor `boxes` it is the whole cell. */
typedef struct collide_tile_shape_def {
    const collide_xy *polygon;
    const collide_box_def *boxes;
    uint32_t count; /* of corners or boxes */
    uint32_t value; /* 1 to 255 */
    collide_direction one_way;
    uint64_t reserved[2];
} collide_tile_shape_def;

/* The first of `cells`, `boxes`, `polygon` and `chain` that is set gives the shape, and for `cells`
 * `size` is one tile's. Otherwise `size` is a box, `radius` a circle, and the two together a
 * rounded box. With none of them it has no collider. */
typedef struct collide_body_def {
    uint64_t id, parent;
    collide_xy pos, size, offset, velocity, remainder, push_remainder;
    double radius, mass, bounciness;
    const collide_box_def *boxes;
    const uint8_t *cells; /* row by row; 0 is empty */
    const char *tag;
    uint32_t count; /* of boxes, cells or points */
    uint32_t columns;
    uint32_t layer, mask, group, ttl;
    collide_kind kind;
    collide_response response;
    collide_direction one_way;
    uint32_t zeros; /* COLLIDE_FIELD_ bits of fields that are 0 on purpose, such as a mask */
    bool solid, ghost, disabled;
    const collide_xy *polygon, *chain;
    const collide_tile_shape_def *tile_shapes;
    uint32_t tile_shape_count, stopped_by;
    double angle, max_slope; /* degrees */
    double step_height, nudge;
    uint64_t reserved[8];
} collide_body_def;

COLLIDE_API void collide_spawn(collide_remote *world, const collide_body_def *body);
COLLIDE_API void collide_despawn(collide_remote *world, uint64_t id);

/* Changes the COLLIDE_FIELD_ `fields` of body->id; once a body a tick. A zero `parent` or `ttl`
 * clears it, unless `zeros` has its bit. */
COLLIDE_API void collide_set(collide_remote *world, uint32_t fields, const collide_body_def *body);
COLLIDE_API void collide_set_cells(collide_remote *world, uint64_t id, const collide_cell *cells,
                                   size_t count);

COLLIDE_API void collide_move(collide_remote *world, uint64_t id, float dx, float dy);
COLLIDE_API void collide_push(collide_remote *world, uint64_t id, float dx, float dy);
COLLIDE_API void collide_drop_through(collide_remote *world, uint64_t id);

/* Room for `count` moves in the request itself, which is sent with no copy. Fill every one before
 * the next call on this world. NULL if memory is short. Rising ids are quickest. */
COLLIDE_API collide_packed_intent *collide_moves(collide_remote *world, size_t count);

/* The game's own event. `json` is its data, or NULL. */
COLLIDE_API void collide_mark(collide_remote *world, const char *type, const char *json);

/* The same, for one that is also to show in the topics and history of up to 16 bodies. */
COLLIDE_API void collide_mark_bodies(collide_remote *world, const char *type, const char *json,
                                     const uint64_t *ids, size_t count);

/* Commands as the protocol spells them, such as {"spawn": [...]}. A bare array is a `spawn`, which
 * is what `collidectl import --print` writes. */
COLLIDE_API void collide_add_json(collide_remote *world, const char *json);

/* For a world on the auto clock, or a second producer: queues the commands exactly once, and gives
 * the tick that will apply them. After COLLIDE_UNREACHABLE the next call settles them first. */
COLLIDE_API collide_status collide_submit(collide_remote *world, uint64_t *tick,
                                          collide_error *error);

/* ---- Queries ---- */

enum collide_zero { COLLIDE_ZERO_MASK = 1, COLLIDE_ZERO_WITHIN = 2, COLLIDE_ZERO_AT = 4 };

typedef struct collide_query_def {
    collide_query_type type;
    uint32_t mask;  /* all layers */
    collide_xy pos; /* where a ray or a cast starts */
    collide_xy to;  /* and where it ends */
    /* cast, overlap: a box, a circle, with both a rounded box, or with neither a point */
    collide_xy size;
    double radius;
    double within; /* nearest: any distance */
    double at;     /* a past tick, perhaps fractional: the latest */
    const uint64_t *ignore;
    uint32_t ignore_count;
    uint32_t count; /* nearest: 1 */
    bool all;
    uint32_t zeros;            /* COLLIDE_ZERO_ bits of fields that are 0 on purpose */
    const collide_xy *polygon; /* cast, overlap: in place of `size` and `radius` */
    uint32_t corner_count;
    uint32_t cover; /* overlap, nearest: the layers of the bodies that hide others */
    double angle;   /* cast, overlap: degrees */
    uint64_t reserved[4];
} collide_query_def;

typedef struct collide_found {
    uint64_t id;
    double time, distance;
    collide_xy point, normal;
    collide_cell cell;   /* ray, cast, nearest: its value is 0 unless the body is a tile map */
    bool has_more_cells; /* than COLLIDE_MAX_RESULT_CELLS */
    COLLIDE_LIST(collide_cell) cells; /* overlap, of a tile map: by row and then column */
    uint64_t reserved[2];
} collide_found;

typedef COLLIDE_LIST(collide_found) collide_answer;

/* Fills answers[i] for each query. They last until the next collide_ask() on this world. */
COLLIDE_API collide_status collide_ask(collide_remote *world, const collide_query_def *queries,
                                       size_t count, collide_answer *answers, collide_error *error);

/* ---- Events ---- */

typedef enum collide_event_type {
    COLLIDE_EVENT_BEGIN,
    COLLIDE_EVENT_CONTINUE,
    COLLIDE_EVENT_END,
    COLLIDE_EVENT_HIT,     /* `a` was blocked by `b`; `normal` is the surface's */
    COLLIDE_EVENT_CRUSHED, /* `a` */
    COLLIDE_EVENT_MARK,
    /* From subscribers only. After either, the stream goes on from `tick` + 1. A new world of the
     * same name undoes every tick. */
    COLLIDE_EVENT_UNDONE, /* ticks after `tick` that were delivered did not happen after all */
    COLLIDE_EVENT_PRUNED, /* ticks from `since` to `tick` left the log before they were read */
    COLLIDE_EVENT_GROUND  /* `a` stands on `b`; `normal` is the surface's */
} collide_event_type;

/* Fields that the protocol does not give for its type are zero. A begin's `since` is its tick. */
typedef struct collide_event {
    collide_event_type type;
    collide_reason reason;
    uint64_t tick, pair, a, b, since;
    uint32_t layers[2];
    collide_xy normal; /* of a contact: from a to b */
    collide_xy point;
    double depth, time;
    collide_xy velocity; /* a hit's new velocity, if `has_velocity` */
    collide_cell cell;   /* the tile of a hit or of the ground; its value is 0 for any other body */
    bool has_velocity;
    const char *mark, *json; /* a mark's type, and its data */
    collide_ids bodies;      /* that a mark names */
    uint64_t reserved[2];
} collide_event;

typedef COLLIDE_LIST(collide_event) collide_events;

/* ---- Steps ---- */

enum collide_want {
    COLLIDE_WANT_MOVED = 1 << 0,
    COLLIDE_WANT_HITS = 1 << 1,
    COLLIDE_WANT_BEGIN = 1 << 2,
    COLLIDE_WANT_CONTINUE = 1 << 3,
    COLLIDE_WANT_END = 1 << 4,
    COLLIDE_WANT_DESPAWNED = 1 << 5,
    COLLIDE_WANT_CRUSHED = 1 << 6,
    COLLIDE_WANT_AT_EDGE = 1 << 7,
    COLLIDE_WANT_SKIPPED = 1 << 8,
    COLLIDE_WANT_DEFAULT = (1 << 9) - 1, /* all of the above */
    COLLIDE_WANT_GROUND = 1 << 9,
    /* On top of those: what a local world needs in the tick's `reply`, to apply it. */
    COLLIDE_WANT_EXACT = 1 << 30
};

typedef struct collide_step_options {
    double dt;     /* seconds: 1 / tick_rate */
    uint32_t want; /* COLLIDE_WANT_ bits: COLLIDE_WANT_DEFAULT */
    uint32_t query_count;
    const collide_query_def *queries; /* asked after the tick, and logged with it */
    uint64_t reserved[4];
} collide_step_options;

/* Records of <collide/packed.h> where they lie in the reply, `stride` bytes apart and not aligned.
 * Read them with the functions below. */
typedef struct collide_records {
    const uint8_t *bytes;
    size_t count, stride;
} collide_records;

/* It belongs to the world's handle, and lasts until that next receives. */
typedef struct collide_tick {
    uint64_t tick, hash;
    double unit; /* the length of one step: 1 / precision */
    collide_records moved, hits, begins, continues, ends;
    collide_records despawned, crushed, at_edge, skipped; /* ids */
    size_t event_count;                                   /* ends, begins and continues */
    const collide_answer *answers;                        /* one for each query */
    size_t answer_count;
    collide_bytes reply;
    collide_records ground; /* by id; empty unless it was wanted */
} collide_tick;

/* Makes the next tick from the gathered commands, exactly once, through any restart.
 *
 * COLLIDE_UNDONE: the daemon no longer has the last tick that this handle saw. The handle now
 * stands at the world's tick, error->tick. Read collide_read_state(), and step on from there.
 * COLLIDE_UNREACHABLE, COLLIDE_BUSY, COLLIDE_STORAGE: the step is still pending, and the next call
 * finishes it; commands gathered meanwhile wait for the step after.
 * Any other refusal drops the commands and changes nothing. */
COLLIDE_API collide_status collide_step(collide_remote *world, const collide_step_options *options,
                                        const collide_tick **tick, collide_error *error);

/* The two halves of a step. Each world may have one in flight, so send for all, then receive. */
COLLIDE_API collide_status collide_step_send(collide_remote *world,
                                             const collide_step_options *options,
                                             collide_error *error);
COLLIDE_API collide_status collide_step_receive(collide_remote *world, const collide_tick **tick,
                                                collide_error *error);

typedef struct collide_position {
    uint64_t id;
    double x, y;
} collide_position;

static inline collide_position collide_moved_at(const collide_tick *tick, size_t index)
{
    collide_packed_moved record;
    memcpy(&record, tick->moved.bytes + index * tick->moved.stride, sizeof record);
    collide_position position = {record.id, record.x * tick->unit, record.y * tick->unit};
    return position;
}

static inline uint64_t collide_id_at(const collide_records *ids, size_t index)
{
    uint64_t id;
    memcpy(&id, ids->bytes + index * ids->stride, sizeof id);
    return id;
}

/* The ends, then the begins, then the continues; `index` is below `event_count`. */
COLLIDE_API collide_event collide_event_at(const collide_tick *tick, size_t index);
COLLIDE_API collide_event collide_hit_at(const collide_tick *tick, size_t index);
COLLIDE_API collide_event collide_ground_at(const collide_tick *tick, size_t index);

/* Whether that actor stands. If it does, and `ground` is not NULL, that says on what. */
COLLIDE_API bool collide_ground_of(const collide_tick *tick, uint64_t id, collide_event *ground);

/* ---- State and history ----
 *
 * Each call reads every page. What it gives lasts until the next of these calls on this world. */

#define COLLIDE_LATEST UINT64_MAX

typedef struct collide_state {
    uint64_t tick, hash;
    COLLIDE_LIST(collide_body_def) bodies; /* by id, as collide_spawn() takes them */
    collide_events contacts;               /* as continues */
} collide_state;

/* `at` is a tick or COLLIDE_LATEST. With NULL `ids` it gives every body. */
COLLIDE_API collide_status collide_read_state(collide_remote *world, uint64_t at,
                                              const uint64_t *ids, size_t id_count,
                                              collide_state *state, collide_error *error);

/* With `ids` or an area it is partial: it has those bodies, and the contacts among them. */
typedef struct collide_snapshot_options {
    uint64_t at; /* the latest tick */
    const uint64_t *ids;
    size_t id_count;
    collide_xy area_pos, area_size;
    uint64_t reserved[4];
} collide_snapshot_options;

typedef struct collide_snapshot {
    uint64_t tick, hash;
    const void *data; /* for collide_world_restore() or collide_restore_local() */
    size_t size;
} collide_snapshot;

COLLIDE_API collide_status collide_read_snapshot(collide_remote *world,
                                                 const collide_snapshot_options *options,
                                                 collide_snapshot *snapshot, collide_error *error);

typedef struct collide_range {
    uint64_t from, to;           /* both included: the first and last recorded */
    const uint64_t *body, *pair; /* if one is set, only that id or pair hash */
    uint64_t reserved[4];
} collide_range;

typedef struct collide_span {
    uint64_t pair, a, b, begin;
    uint64_t end; /* 0 while it lasts */
} collide_span;

typedef struct collide_waypoint {
    uint64_t tick;
    double x, y;
} collide_waypoint;

typedef COLLIDE_LIST(collide_span) collide_spans;
typedef COLLIDE_LIST(collide_waypoint) collide_track;

/* Every event but the continues, in the order that a subscriber gives them. */
COLLIDE_API collide_status collide_read_events(collide_remote *world, const collide_range *range,
                                               collide_events *events, collide_error *error);
COLLIDE_API collide_status collide_read_contacts(collide_remote *world, const collide_range *range,
                                                 collide_spans *spans, collide_error *error);
COLLIDE_API collide_status collide_read_track(collide_remote *world, uint64_t id,
                                              const collide_range *range, collide_track *track,
                                              collide_error *error);

/* ---- Subscribers ---- */

typedef struct collide_subscribe_options {
    /* "contacts" (the default), "changes", "bodies", "ground", "exact", "body/ID", "pair/HASH" or
     * "layer/BIT" */
    const char *topic;
    uint64_t from;        /* the first tick to deliver: the next one made */
    uint32_t queue_limit; /* messages that ZeroMQ may hold; the log supplies the rest: 1000 */
    bool replay;          /* follow `collidectl replay --publish`, and not the live world */
    uint64_t reserved[4];
} collide_subscribe_options;

/* Delivers each tick once and in order. What the stream drops, it reads from the log. */
COLLIDE_API collide_status collide_subscribe(collide_client *client, const char *world,
                                             const collide_subscribe_options *options,
                                             collide_subscriber **subscriber, collide_error *error);
COLLIDE_API void collide_unsubscribe(collide_subscriber *subscriber);

/* Takes the events that have come, waiting up to `wait_ms` for the first tick (0: not at all;
 * negative: for ever), and calls their bodies' handlers. A long backlog comes over several calls.
 * Each tick gives its ends, begins, continues, hits, crushed and marks, or on the topic "ground"
 * its ground. They last until the next call, and `events` may be NULL. A daemon that is down is no
 * error: nothing comes. */
COLLIDE_API collide_status collide_drain(collide_subscriber *subscriber, int32_t wait_ms,
                                         collide_events *events, collide_error *error);

/* The tick up to which everything has been delivered. */
COLLIDE_API uint64_t collide_subscriber_tick(const collide_subscriber *subscriber);

/* The uid of the world that it follows now. */
COLLIDE_API const char *collide_subscriber_uid(const collide_subscriber *subscriber);

/* Whether the match is finished and all of it has been delivered. No call waits after that. */
COLLIDE_API bool collide_subscriber_finished(const collide_subscriber *subscriber);

/* How many ticks came from the log and not from the stream. */
COLLIDE_API uint64_t collide_subscriber_filled(const collide_subscriber *subscriber);

/* A contact as one of its bodies feels it. */
typedef struct collide_touch {
    uint64_t self, other;
    collide_xy normal; /* the other's surface, facing `self`: the way out */
    uint32_t other_layer;
    const collide_event *event;
} collide_touch;

typedef void (*collide_handler)(const collide_touch *touch, void *context);

typedef struct collide_handlers {
    collide_handler on_begin, on_continue, on_end;
    void *context;
    uint64_t reserved[4];
} collide_handlers;

/* Sets the handlers of one body, or with COLLIDE_NO_ID of each body that has none. NULL removes
 * them. A handler may call anything but collide_drain(), collide_next_message(),
 * collide_unsubscribe() and collide_disconnect(). */
COLLIDE_API collide_status collide_on(collide_subscriber *subscriber, uint64_t id,
                                      const collide_handlers *handlers, collide_error *error);

typedef enum collide_message_type {
    COLLIDE_MESSAGE_NONE, /* nothing came in time */
    COLLIDE_MESSAGE_TICK,
    COLLIDE_MESSAGE_UNDONE, /* as the events of these names */
    COLLIDE_MESSAGE_PRUNED
} collide_message_type;

typedef struct collide_message {
    collide_message_type type;
    uint64_t tick, since;
    collide_bytes fields; /* a tick's map, as its topic holds it */
    uint64_t reserved[2];
} collide_message;

/* In place of collide_drain(): one whole tick, undecoded, which is how to read "bodies". */
COLLIDE_API collide_status collide_next_message(collide_subscriber *subscriber, int32_t wait_ms,
                                                collide_message *message, collide_error *error);

/* ---- Following every match ---- */

typedef struct collide_follow_options {
    const char *topic;  /* "changes" (the default), "contacts", "bodies", "ground" or "exact" */
    const char *token;  /* goes on from where an earlier follower was */
    bool skip_finished; /* with no token: leaves out the matches that are finished already */
    uint64_t reserved[4];
} collide_follow_options;

typedef enum collide_match_event_type {
    COLLIDE_MATCH_NOTHING, /* came in time */
    COLLIDE_MATCH_OPENED,
    COLLIDE_MATCH_TICK,
    COLLIDE_MATCH_UNDONE, /* the match comes again from its start */
    COLLIDE_MATCH_PRUNED,
    COLLIDE_MATCH_UNREADABLE,
    COLLIDE_MATCH_FINISHED,
    COLLIDE_MATCH_DROPPED
} collide_match_event_type;

/* Something that happened to one match, which is now handed over up to `tick`. */
typedef struct collide_match_event {
    collide_match_event_type type;
    const char *world, *uid;
    const char *labels; /* a JSON object */
    uint64_t tick;
    collide_events events; /* of a tick, as collide_drain() gives them */
    collide_bytes fields;  /* and its whole map */
    uint64_t reserved[2];
} collide_match_event;

/* Follows every match from its start, as they come and go. */
COLLIDE_API collide_status collide_follow(collide_client *client,
                                          const collide_follow_options *options,
                                          collide_follower **follower, collide_error *error);
COLLIDE_API void collide_unfollow(collide_follower *follower);

/* Gives the next event, which lasts until the next call. It waits up to `wait_ms` for something to
 * happen (negative: for ever), besides the time that the daemon takes to answer. A daemon that is
 * down is no error: nothing comes. */
COLLIDE_API collide_status collide_follower_next(collide_follower *follower, int32_t wait_ms,
                                                 collide_match_event *event, collide_error *error);

/* A follower that is given this goes on after the last event that this one handed over. It lasts
 * until the next such call, and is NULL if memory is short. */
COLLIDE_API const char *collide_follower_token(collide_follower *follower);

/* ---- A world in this process, with no daemon or log ---- */

/* Those of <collide/local.h>. They are passed in, so that only a program that uses them needs that
 * library. */
struct collide_local;
typedef struct collide_local_functions {
    struct collide_local *(*create)(void);
    void (*destroy)(struct collide_local *local);
    const void *(*call)(struct collide_local *local, const void *request, size_t size,
                        size_t *reply_size);
} collide_local_functions;

/* An empty world, which takes commands, steps and queries and gives its present state and snapshot
 * as any other does. It can go back `rewind_ticks`: 120. collide_disconnect() frees it. */
COLLIDE_API collide_status collide_open_local(const collide_local_functions *functions,
                                              const collide_open_options *options,
                                              uint32_t rewind_ticks, collide_client **client,
                                              collide_remote **world, collide_error *error);

/* As the core's functions of these names. `tick` is the msgpack of an exact reply or message. */
COLLIDE_API collide_status collide_restore_local(collide_remote *world, const void *data,
                                                 size_t size, collide_error *error);
COLLIDE_API collide_status collide_rewind_local(collide_remote *world, uint64_t tick,
                                                collide_error *error);
COLLIDE_API collide_status collide_rewind_start_local(collide_remote *world, uint64_t *tick,
                                                      collide_error *error);
COLLIDE_API collide_status collide_apply_local(collide_remote *world, const void *tick, size_t size,
                                               collide_error *error);

#ifdef __cplusplus
}
#endif

#endif
