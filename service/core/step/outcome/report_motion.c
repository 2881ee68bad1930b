/* The awake bodies are gone through twice: by index to find their new places, which reads memory in
 * order, and then by id to list them. */
#include "proto/model/hash.h"
#include "service/core/step/outcome/outcome.h"

/* What one worker lists. */
typedef struct motion_lists {
    size_t moved, remainders; /* counts, in its range of the job's arrays */
    uint64_t place_hash;
    ARRAY(collide_hit) hits;
    ARRAY(collide_knot) knots;
    ARRAY(collide_new_velocity) velocities;
    index_array accelerated, trapped, sleepers;
    id_array vanished, crushed, at_edge;
} motion_lists;

#define EACH_LIST(DO) \
    DO(hits)          \
    DO(knots)         \
    DO(velocities) DO(accelerated) DO(trapped) DO(sleepers) DO(vanished) DO(crushed) DO(at_edge)

typedef struct report_job {
    const step *step;
    uint8_t *changed_bits; /* by index */
    collide_moved *moved;
    collide_carry *remainders;
    motion_lists lists[MAX_WORKERS];
} report_job;

/* ---- By index ---- */

static void find_places(void *context, unsigned part, size_t from, size_t until)
{
    report_job *job = context;
    const step *s = job->step;
    const awake_set *set = &s->world->awake;
    index_array *sleepers = &job->lists[part].sleepers;
    while (from < until) {
        const size_t end = batch_end(from, until);
        batch still;
        still.count = 0;
        RUN_KERNEL(s->world->simd, places_kernel, s, &from, end, job->changed_bits, &still);
        for (; from < end; from++) {
            const uint32_t state = body_of(s, (uint32_t)from)->state;
            place *now = &set->next_places[from];
            now->pos = position_of(s, (uint32_t)from);
            const bool has_moved = !vec2_equal(now->pos, set->places[from].pos);
            job->changed_bits[from] =
                (has_moved ? HAS_MOVED : 0) |
                (vec2_equal(now->remainder, set->places[from].remainder) ? 0 : HAS_NEW_REMAINDER) |
                (state & (EVENTFUL | HAS_HITS) ? HAS_EVENTS : 0);
            if ((state & (IS_AWAKE | STAYS_AWAKE | IS_BENT)) == IS_AWAKE && !has_moved)
                still.items[still.count++] = (uint32_t)from;
        }
        (void)array_append(sleepers, still.items, still.count);
    }
}

/* Where the last tick left it, which an edit may have changed in the awake set. */
static vec2 pos_before_edits(const step *s, uint32_t index, bool is_edited)
{
    const old_version *old = is_edited ? version_before(undo_pending(&s->world->undo),
                                                        edit_of(s->world, slot_of(s, index)))
                                       : NULL;
    return old ? old->place.pos : s->world->awake.places[index].pos;
}

static void correct_for_edits(report_job *job)
{
    const step *s = job->step;
    const undo_frame *frame = undo_pending(&s->world->undo);
    for (size_t i = 0; i < frame->edits.count; i++) {
        uint32_t index = index_of_slot(s, frame->edits.items[i].slot);
        bool has_moved =
            !vec2_equal(s->world->awake.next_places[index].pos, pos_before_edits(s, index, true));
        job->changed_bits[index] =
            (uint8_t)((job->changed_bits[index] & ~HAS_MOVED) | (has_moved ? HAS_MOVED : 0));
    }
}

/* ---- By id ---- */

static bool hit_precedes(const collide_hit *a, const collide_hit *b)
{
    return a->time != b->time ? a->time < b->time : a->other <= b->other;
}

static void list_hits(const step *s, uint32_t index, uint64_t id, motion_lists *lists)
{
    const size_t first = lists->hits.count;
    for (const hit *h = notes_of(s, index)->hits;
         h && array_reserve(&lists->hits, lists->hits.count + 1); h = h->earlier) {
        const body *other = body_at(&s->world->bodies, h->other);
        collide_hit *told = &lists->hits.items[lists->hits.count++];
        told->id = id;
        told->other = other->id;
        told->normal = h->normal;
        told->point = h->point;
        told->time = h->time;
        told->cell = other->def->cells ? definition_cell(other->def, h->cell) : (collide_cell){0};
        told->has_velocity = h->has_velocity;
        told->velocity = h->has_velocity ? h->velocity : (collide_velocity){0, 0};
        for (; told > lists->hits.items + first && hit_precedes(told, told - 1); told--) {
            collide_hit later = told[-1];
            told[-1] = *told;
            *told = later;
        }
    }
}

static void list_waypoints(const step *s, uint32_t index, uint64_t id, motion_lists *lists)
{
    path whole;
    whole_path(s, index, &whole);
    /* A fast walker takes a stair in less than a millionth, and the path needs both of its ends. */
    const bool walks = response_of(body_of(s, path_owner(s, index))->flags) == COLLIDE_WALK;
    int32_t last_time = 0;
    for (int i = 1; i + 1 < whole.count; i++) {
        int32_t time = millionths(whole.points[i].time);
        time = walks && time <= last_time ? last_time + 1 : time;
        if (time <= last_time || time >= COLLIDE_ONE)
            continue;
        vec2l at = vec2l_add(vec2l_of(position_of(s, index)), vec2l_nearest(whole.points[i].at));
        array_add(&lists->knots,
                  (collide_knot){id, nearest_position_in_range(definition_of(s, index)->bounds, at),
                                 time});
        last_time = time;
    }
}

static void list_events(const step *s, uint32_t index, uint64_t id, motion_lists *lists)
{
    const uint32_t state = body_of(s, index)->state;
    const leg *last = state & HAS_LEGS ? last_leg(s, index) : NULL;
    const vec2 origin = position_at(definition_of(s, index), origin_of(s, index));
    if (!vec2_equal(origin, pos_before_edits(s, index, state & IS_EDITED)))
        array_add(&lists->knots, (collide_knot){id, origin, 0});
    if (state & IS_BENT)
        list_waypoints(s, index, id, lists);
    if (last && !velocity_equal(last->velocity, velocity_before(s, index))) {
        array_add(&lists->velocities, (collide_new_velocity){id, last->velocity});
        array_add(&lists->accelerated, slot_of(s, index));
    }
    if (last && last->vanished)
        array_add(&lists->vanished, id);
    if (state & IS_CRUSHED)
        array_add(&lists->crushed, id);
    if (state & IS_AT_EDGE || (last && last->at_edge))
        array_add(&lists->at_edge, id);
    if (state & RETRIES_ESCAPE)
        array_add(&lists->trapped, slot_of(s, index));
}

/* Each round fetches what the next one reads, so that the cache misses overlap. */
static void list_eventful(const step *s, const uint32_t *ranks, size_t count, motion_lists *lists)
{
    const awake_set *set = &s->world->awake;
    const size_t fetched = outgrows_cache(s) ? count : 0;
    for (size_t i = 0; i < fetched; i++) {
        uint32_t index = set->ordered_indexes[ranks[i]];
        __builtin_prefetch(body_of(s, index));
        __builtin_prefetch(&s->motions.notes[index]);
    }
    for (size_t i = 0; i < fetched; i++)
        __builtin_prefetch(notes_of(s, set->ordered_indexes[ranks[i]]));
    for (size_t i = 0; i < fetched; i++) {
        uint32_t index = set->ordered_indexes[ranks[i]];
        __builtin_prefetch(latest_hit(s, index));
        if (body_of(s, index)->state & HAS_LEGS) {
            __builtin_prefetch(last_leg(s, index));
            __builtin_prefetch(&s->motions.moves[index]);
            __builtin_prefetch(set->velocities ? &set->velocities[index] : NULL);
        }
    }
    for (size_t i = 0; i < fetched; i++) {
        const hit *latest = latest_hit(s, set->ordered_indexes[ranks[i]]);
        const map_cells *cells =
            latest ? body_at(&s->world->bodies, latest->other)->def->cells : NULL;
        if (cells)
            __builtin_prefetch(&cells->values[latest->cell]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t index = set->ordered_indexes[ranks[i]];
        if (body_of(s, index)->state & HAS_HITS)
            list_hits(s, index, set->ordered_ids[ranks[i]], lists);
        if (body_of(s, index)->state & EVENTFUL)
            list_events(s, index, set->ordered_ids[ranks[i]], lists);
    }
}

/* Where the next entry of each list goes. */
typedef struct place_lists {
    collide_moved *moved;
    collide_carry *remainders;
    uint32_t *eventful;
} place_lists;

/* Every body is written to every list, and only those lists that want it move on. It returns their
 * places' hash. Inlined, it would run short of registers. */
__attribute__((noinline)) static uint64_t list_places(const awake_set *set,
                                                      const uint8_t *changed_bits, size_t rank,
                                                      size_t end, place_lists *lists)
{
    _Static_assert(sizeof(collide_moved) == HAS_MOVED &&
                       sizeof(collide_carry) == HAS_NEW_REMAINDER / 2 &&
                       sizeof(uint32_t) == HAS_EVENTS,
                   "each bit gives how far its list moves on");
    const uint64_t *ids = set->ordered_ids;
    const uint32_t *indexes = set->ordered_indexes;
    const place *places = set->next_places;
    char *moved = (char *)lists->moved;
    char *remainders = (char *)lists->remainders;
    char *eventful = (char *)lists->eventful;
    uint64_t hash = 0;
    for (; rank < end; rank++) {
        const uint64_t id = ids[rank];
        const size_t index = indexes[rank];
        uint64_t pos;
        uint64_t remainder;
        memcpy(&pos, &places[index].pos, sizeof pos);
        memcpy(&remainder, &places[index].remainder, sizeof remainder);
        const size_t bits = changed_bits[index];
        memcpy(moved, &id, sizeof id);
        memcpy(moved + offsetof(collide_moved, pos), &pos, sizeof pos);
        memcpy(remainders, &id, sizeof id);
        memcpy(remainders + offsetof(collide_carry, remainder), &remainder, sizeof remainder);
        memcpy(eventful, &(uint32_t){(uint32_t)rank}, sizeof(uint32_t));
        moved += bits & HAS_MOVED;
        remainders += (bits & HAS_NEW_REMAINDER) / 2;
        eventful += bits & HAS_EVENTS;
        hash += hash_place_bits(id, pos, remainder);
    }
    *lists = (place_lists){(void *)moved, (void *)remainders, (void *)eventful};
    return hash;
}

static void list_by_id(void *context, unsigned part, size_t from, size_t until)
{
    report_job *job = context;
    const awake_set *set = &job->step->world->awake;
    motion_lists lists = job->lists[part];
    place_lists next = {job->moved + from, job->remainders + from, NULL};
    /* A processor drops the fetches that it has no room for, so they go a few at a time. */
    const bool fetches = outgrows_cache(job->step);
    const size_t at_once = fetches ? 16 : BATCH_SIZE;
    for (size_t first = from; first < until; first += BATCH_SIZE) {
        const size_t end = batch_end(first, until);
        uint32_t eventful[BATCH_SIZE];
        next.eventful = eventful;
        for (size_t rank = first; rank < end; rank += at_once) {
            const size_t ahead = rank + 2 * at_once;
            for (size_t i = ahead; fetches && i < ahead + at_once && i < until; i++)
                __builtin_prefetch(&set->next_places[set->ordered_indexes[i]]);
            lists.place_hash += list_places(set, job->changed_bits, rank,
                                            end - rank < at_once ? end : rank + at_once, &next);
        }
        list_eventful(job->step, eventful, (size_t)(next.eventful - eventful), &lists);
    }
    lists.moved = (size_t)(next.moved - job->moved) - from;
    lists.remainders = (size_t)(next.remainders - job->remainders) - from;
    job->lists[part] = lists;
}

/* Appends a part's lists to the first part's. Its range of the job's arrays starts at `from`. */
static void join_lists(report_job *job, const motion_lists *part, size_t from)
{
    motion_lists *whole = &job->lists[0];
    if (whole->moved < from)
        memmove(job->moved + whole->moved, job->moved + from, part->moved * sizeof *job->moved);
    if (whole->remainders < from)
        memmove(job->remainders + whole->remainders, job->remainders + from,
                part->remainders * sizeof *job->remainders);
    whole->moved += part->moved;
    whole->remainders += part->remainders;
    whole->place_hash += part->place_hash;
#define JOIN(list) (void)array_append(&whole->list, part->list.items, part->list.count);
    EACH_LIST(JOIN)
#undef JOIN
}

/* The edit that woke a wall also marked it to stay awake, but it is needed for that tick alone. */
static void add_sleeping_walls(const step *s, index_array *sleepers)
{
    for (uint32_t index = 0; s->motions.kinds & IS_WALL && index < step_count(s); index++) {
        if (s->world->awake.flags[index] & IS_WALL && body_of(s, index)->state & STAYS_AWAKE)
            array_add(sleepers, index);
    }
}

void report_motion(const step *s, motion_changes *changes, collide_outcome *outcome)
{
    awake_set *set = &s->world->awake;
    report_job job;
    job.step = s;
    if (!awake_order(set, step_scratch(s)) ||
        !(job.changed_bits = arena_take(step_scratch(s), set->count, 1)) ||
        !(job.moved = arena_take(s->reused, set->ordered_count, sizeof *job.moved)) ||
        !(job.remainders = arena_take(s->reused, set->ordered_count, sizeof *job.remainders)))
        return;
    const unsigned parts = step_parts_for(s, set->ordered_count);
    for (unsigned part = 0; part < parts; part++) {
        job.lists[part] = (motion_lists){0};
#define START(list) \
    job.lists[part].list.memory = part == 0 ? &s->reused->memory : &s->workers[part].scratch.memory;
        EACH_LIST(START)
#undef START
    }

    size_t hits = 0;
    size_t bent = 0;
    for (const worker *w = s->workers; w < s->workers + s->worker_count; w++) {
        hits += w->hits_made;
        bent += w->bent.count;
    }
    for (unsigned part = 0; part < parts; part++) {
        const size_t share = part == 0 ? 1 : parts - 1;
        (void)(array_reserve(&job.lists[part].hits, hits / share) &&
               array_reserve(&job.lists[part].knots, 2 * bent / share));
    }

    step_parallel(s, parts, set->count, find_places, &job);
    correct_for_edits(&job);
    step_parallel(s, parts, set->ordered_count, list_by_id, &job);
    motion_lists *all = &job.lists[0];
    for (unsigned part = 1; part < parts; part++)
        join_lists(&job, &job.lists[part], parallel_range_start(set->ordered_count, part, parts));
    add_sleeping_walls(s, &all->sleepers);

    *changes = (motion_changes){all->accelerated, all->trapped, all->sleepers, all->place_hash};
#define REPORT(list, array, length) (outcome->list.items = (array), outcome->list.count = (length))
    REPORT(moved, job.moved, all->moved);
    REPORT(remainders, job.remainders, all->remainders);
    REPORT(hits, all->hits.items, all->hits.count);
    REPORT(knots, all->knots.items, all->knots.count);
    REPORT(velocities, all->velocities.items, all->velocities.count);
    REPORT(vanished, all->vanished.items, all->vanished.count);
    REPORT(crushed, all->crushed.items, all->crushed.count);
    REPORT(at_edge, all->at_edge.items, all->at_edge.count);
#undef REPORT
}
