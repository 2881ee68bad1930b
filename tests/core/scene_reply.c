#include "proto/base/error.h"
#include "tests/core/names.h"
#include "tests/core/scene_json.h"

static json_t *pair_json(double x, double y, double scale)
{
    return json_pack("[ff]", x / scale, y / scale);
}

static json_t *vec_json(collide_vec v, double scale)
{
    return pair_json(v.x, v.y, scale);
}

static json_t *cell_json(collide_cell cell)
{
    return json_pack("[iii]", cell.column, cell.row, cell.value);
}

static json_t *ids_json(collide_ids ids)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ids.count; i++)
        json_array_append_new(list, json_integer((json_int_t)ids.items[i]));
    return list;
}

static json_t *hits_json(const collide_outcome *outcome, double precision)
{
    json_t *list = json_array();
    for (size_t i = 0; i < outcome->hits.count; i++) {
        const collide_hit *hit = &outcome->hits.items[i];
        json_t *entry =
            json_pack("{sI sI so so sf}", "id", (json_int_t)hit->id, "other",
                      (json_int_t)hit->other, "normal", vec_json(hit->normal, COLLIDE_ONE), "point",
                      vec_json(hit->point, precision), "time", (double)hit->time / COLLIDE_ONE);
        if (hit->cell.value)
            json_object_set_new(entry, "cell", cell_json(hit->cell));
        if (hit->has_velocity)
            json_object_set_new(entry, "velocity",
                                pair_json(hit->velocity.x, hit->velocity.y, precision));
        json_array_append_new(list, entry);
    }
    return list;
}

/* Those that began before `tick`. */
static json_t *contacts_json(collide_contacts contacts, uint64_t tick, double precision)
{
    json_t *list = json_array();
    for (size_t i = 0; i < contacts.count; i++) {
        const collide_contact *c = &contacts.items[i];
        if (c->since >= tick)
            continue;
        json_array_append_new(list,
                              json_pack("{sI sI sI so so sf sf ss sb}", "a", (json_int_t)c->a, "b",
                                        (json_int_t)c->b, "since", (json_int_t)c->since, "normal",
                                        vec_json(c->normal, COLLIDE_ONE), "point",
                                        vec_json(c->point, precision), "depth",
                                        c->depth / precision, "time", (double)c->time / COLLIDE_ONE,
                                        "reason", reason_names[c->reason], "brief", c->brief));
    }
    return list;
}

static json_t *knots_json(const collide_outcome *outcome, double precision)
{
    json_t *list = json_array();
    for (size_t i = 0; i < outcome->knots.count; i++) {
        const collide_knot *knot = &outcome->knots.items[i];
        json_array_append_new(list, json_pack("{sI so sf}", "id", (json_int_t)knot->id, "pos",
                                              vec_json(knot->pos, precision), "time",
                                              (double)knot->time / COLLIDE_ONE));
    }
    return list;
}

static json_t *bodies_json(collide_world *world, double precision)
{
    json_t *list = json_array();
    collide_ids ids;
    CHECK(collide_world_ids(world, &ids, NULL) == COLLIDE_OK);
    for (size_t i = 0; i < ids.count; i++) {
        collide_body body;
        CHECK(collide_world_body(world, ids.items[i], &body));
        json_array_append_new(list,
                              json_pack("{sI so so}", "id", (json_int_t)body.id, "pos",
                                        vec_json(body.pos, precision), "velocity",
                                        pair_json(body.velocity.x, body.velocity.y, precision)));
    }
    return list;
}

static json_t *result_json(const collide_result *result, double precision)
{
    json_t *entry = json_pack("{sI sf sf so so s[]}", "id", (json_int_t)result->id, "time",
                              result->time, "distance", result->distance / precision, "point",
                              vec_json(result->point, precision), "normal",
                              vec_json(result->normal, COLLIDE_ONE), "cells");
    if (result->cell.value)
        json_object_set_new(entry, "cell", cell_json(result->cell));
    for (size_t i = 0; i < result->cells.count; i++)
        json_array_append_new(json_object_get(entry, "cells"), cell_json(result->cells.items[i]));
    return entry;
}

static json_t *results_json(collide_world *world, const collide_query *query, double precision)
{
    collide_results results;
    collide_error error;
    if (collide_world_query(world, query, 1, &results, &error) != COLLIDE_OK)
        return json_string(error.message);
    json_t *list = json_array();
    for (size_t i = 0; i < results.count; i++)
        json_array_append_new(list, result_json(&results.items[i], precision));
    return list;
}

static void add_ground(json_t *reply, collide_world *world)
{
    json_t *ground = json_array(), *grounded = json_array();
    collide_grounds found;
    CHECK(collide_world_ground(world, &found, NULL) == COLLIDE_OK);
    for (const collide_ground *g = found.items; g != array_end(&found); g++) {
        json_t *entry = json_pack("{sI sI so}", "id", (json_int_t)g->id, "other",
                                  (json_int_t)g->other, "normal", vec_json(g->normal, COLLIDE_ONE));
        if (g->cell.value)
            json_object_set_new(entry, "cell", cell_json(g->cell));
        json_array_append_new(ground, entry);
        json_array_append_new(grounded, json_integer((json_int_t)g->id));
    }
    json_object_set_new(reply, "ground", ground);
    json_object_set_new(reply, "grounded", grounded);
}

json_t *scene_reply(collide_world *world, const collide_outcome *outcome, const scene_step *step)
{
    double precision = step->precision;
    json_t *reply = json_object(), *results = json_array();
    json_object_set_new(reply, "hits", hits_json(outcome, precision));
    json_object_set_new(reply, "knots", knots_json(outcome, precision));
    json_object_set_new(reply, "begin", contacts_json(outcome->begin, UINT64_MAX, precision));
    json_object_set_new(reply, "end", contacts_json(outcome->end, UINT64_MAX, precision));
    json_object_set_new(reply, "despawned", ids_json(outcome->despawned));
    json_object_set_new(reply, "crushed", ids_json(outcome->crushed));
    json_object_set_new(reply, "at_edge", ids_json(outcome->at_edge));
    json_object_set_new(reply, "skipped", ids_json(outcome->skipped));
    json_object_set_new(reply, "bodies", bodies_json(world, precision));
    add_ground(reply, world);

    json_t *moved = json_array();
    for (size_t i = 0; i < outcome->moved.count; i++)
        json_array_append_new(moved, json_integer((json_int_t)outcome->moved.items[i].id));
    json_object_set_new(reply, "moved", moved);

    collide_contacts open;
    CHECK(collide_world_contacts(world, &open, NULL) == COLLIDE_OK);
    json_object_set_new(reply, "continue", contacts_json(open, outcome->tick, precision));
    for (size_t i = 0; i < step->query_count; i++)
        json_array_append_new(results, results_json(world, &step->queries[i], precision));
    json_object_set_new(reply, "results", results);
    return reply;
}
