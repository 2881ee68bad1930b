#include "tests/core/digest.h"

#include <string.h>

#include "proto/base/array.h"
#include "proto/base/error.h"
#include "proto/model/hash.h"

uint64_t digest_add(uint64_t sum, uint64_t value)
{
    return hash_mix(sum + 1) ^ value;
}

static uint64_t add_all(uint64_t sum, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum = digest_add(sum, values[i]);
    return sum;
}

#define ADD(sum, ...) \
    add_all((sum), (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t add_ids(uint64_t sum, collide_ids ids)
{
    return add_all(digest_add(sum, ids.count), ids.items, ids.count);
}

static uint64_t add_contacts(uint64_t sum, collide_contacts contacts)
{
    for (size_t i = 0; i < contacts.count; i++) {
        const collide_contact *c = &contacts.items[i];
        sum = ADD(sum, c->a, c->b, c->since, c->layers[0], c->layers[1], hash_vec_bits(c->normal),
                  hash_vec_bits(c->point), c->depth, (uint64_t)c->time, c->reason, c->brief);
    }
    return sum;
}

static uint64_t of_hits(const collide_outcome *o)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < o->hits.count; i++) {
        const collide_hit *h = &o->hits.items[i];
        sum = ADD(sum, h->id, h->other, hash_vec_bits(h->normal), hash_vec_bits(h->point),
                  (uint64_t)h->time, h->cell.column, h->cell.row, h->cell.value,
                  h->has_velocity ? digest_add(1, hash_velocity(0, h->velocity)) : 0);
    }
    return sum;
}

static uint64_t of_moved(const collide_outcome *o)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < o->moved.count; i++)
        sum = ADD(sum, o->moved.items[i].id, hash_vec_bits(o->moved.items[i].pos));
    return sum;
}

static uint64_t of_knots(const collide_outcome *o)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < o->knots.count; i++) {
        const collide_knot *knot = &o->knots.items[i];
        sum = ADD(sum, knot->id, hash_vec_bits(knot->pos), (uint64_t)knot->time);
    }
    return sum;
}

static uint64_t add_carries(uint64_t sum, const collide_carry *carries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum = ADD(sum, carries[i].id, hash_vec_bits(carries[i].remainder));
    return digest_add(sum, count);
}

static uint64_t of_carried(const collide_outcome *o)
{
    uint64_t sum = add_carries(0, o->remainders.items, o->remainders.count);
    sum = add_carries(sum, o->push_remainders.items, o->push_remainders.count);
    for (size_t i = 0; i < o->velocities.count; i++) {
        const collide_new_velocity *v = &o->velocities.items[i];
        sum = ADD(sum, v->id, hash_velocity(0, v->velocity));
    }
    return sum;
}

static uint64_t add_intents(uint64_t sum, collide_intents intents)
{
    for (size_t i = 0; i < intents.count; i++)
        sum = ADD(sum, intents.items[i].id, (uint64_t)intents.items[i].x,
                  (uint64_t)intents.items[i].y);
    return digest_add(sum, intents.count);
}

static uint64_t of_edits(const collide_outcome *o)
{
    uint64_t sum = add_ids(0, o->despawned);
    for (size_t i = 0; i < o->spawned.count; i++)
        sum = digest_add(sum, hash_body(&o->spawned.items[i], o->tick));
    for (size_t i = 0; i < o->changed.count; i++)
        sum = digest_add(sum, hash_body(&o->changed.items[i], o->tick));
    for (size_t i = 0; i < o->cells.count; i++) {
        const collide_cell_edit *edit = &o->cells.items[i];
        sum = ADD(sum, edit->id, edit->cell.column, edit->cell.row, edit->cell.value);
    }
    return sum;
}

digest digest_outcome(const collide_outcome *o)
{
    return (digest){{
        add_intents(add_intents(bits_of(o->dt), o->move), o->push),
        of_edits(o),
        add_ids(0, o->skipped),
        of_moved(o),
        of_knots(o),
        of_hits(o),
        of_carried(o),
        add_contacts(0, o->begin),
        add_contacts(0, o->end),
        add_contacts(0, o->brushed),
        add_ids(add_ids(add_ids(0, o->crushed), o->at_edge), o->vanished),
        digest_add(o->tick, o->hash),
    }};
}

const char *digest_difference(const digest *a, const digest *b)
{
    static const char *const names[DIGEST_PARTS] = {
        "intents",
        "edits",
        "skipped",
        "moved",
        "knots",
        "hits",
        "remainders or velocities",
        "begin",
        "end",
        "brushed",
        "crushed, at_edge or vanished",
        "hash",
    };
    for (size_t i = 0; i < DIGEST_PARTS; i++)
        if (a->parts[i] != b->parts[i])
            return names[i];
    return NULL;
}

#define NAME(name) .name = collide_world_##name,
const core_functions THIS_CORE = {EACH_CORE_FUNCTION(NAME).has_ground_and_cells = true};

static uint64_t add_cell(uint64_t sum, collide_cell cell)
{
    return ADD(sum, cell.column, cell.row, cell.value);
}

uint64_t digest_state_in(const core_functions *core, collide_world *world)
{
    uint64_t tick = core->tick(world), sum = digest_add(tick, core->hash(world));
    collide_ids ids;
    CHECK(core->ids(world, &ids, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < ids.count; i++) {
        collide_body body;
        CHECK(core->body(world, ids.items[i], &body));
        sum = digest_add(sum, hash_body(&body, tick));
    }
    collide_grounds ground = {0};
    CHECK(!core->has_ground_and_cells || collide_world_ground(world, &ground, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < ground.count; i++) {
        const collide_ground *g = &ground.items[i];
        sum = add_cell(ADD(sum, g->id, g->other, hash_vec_bits(g->normal)), g->cell);
    }
    collide_contacts contacts;
    CHECK(core->contacts(world, &contacts, NULL) == COLLIDE_OK);
    return add_contacts(sum, contacts);
}

static uint64_t of_results(collide_results results, bool with_cells)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < results.count; i++) {
        const collide_result *r = &results.items[i];
        sum = ADD(sum, r->id, bits_of(r->time), bits_of(r->distance), hash_vec_bits(r->point),
                  hash_vec_bits(r->normal));
        sum = with_cells ? add_cell(sum, r->cell) : sum;
        for (size_t j = 0; with_cells && j < r->cells.count; j++)
            sum = add_cell(sum, r->cells.items[j]);
    }
    return sum;
}

uint64_t digest_results(collide_results results)
{
    return of_results(results, true);
}

uint64_t digest_query_in(const core_functions *core, collide_world *world,
                         const collide_query *query)
{
    collide_results results;
    collide_status status = core->query(world, query, 1, &results, NULL);
    return status ? status : of_results(results, core->has_ground_and_cells);
}
