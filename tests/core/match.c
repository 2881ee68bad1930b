#include "tests/core/match.h"

void match_free(match *m)
{
    for (size_t i = 0; i < m->blocks.count; i++)
        free(m->blocks.items[i]);
    array_free(&m->blocks);
    array_free(&m->orders);
}

static void turn_add(turn *t, const order *o)
{
    switch (o->type) {
    case ORDER_DESPAWN:
        push_or_abort(&t->despawn, o->intent.id);
        break;
    case ORDER_SPAWN:
        push_or_abort(&t->spawn, o->change->body);
        break;
    case ORDER_SET:
        push_or_abort(&t->set, *o->change);
        break;
    case ORDER_MOVE:
        push_or_abort(&t->move, o->intent);
        break;
    case ORDER_PUSH:
        push_or_abort(&t->push, o->intent);
        break;
    case ORDER_DROP_THROUGH:
        push_or_abort(&t->drop_through, o->intent.id);
        break;
    case ORDER_QUERY:
        push_or_abort(&t->queries, *o->query);
        break;
    case ORDER_DT:
        t->commands.dt = o->dt;
    }
}

static size_t first_order_of(const match *m, uint32_t tick)
{
    size_t low = 0, high = m->orders.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (m->orders.items[middle].tick < tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void turn_read(turn *t, const match *m, uint32_t tick)
{
    t->despawn.count = t->drop_through.count = t->spawn.count = t->set.count = 0;
    t->move.count = t->push.count = t->queries.count = 0;
    t->commands.dt = 0;
    for (size_t i = first_order_of(m, tick), end = first_order_of(m, tick + 1); i < end; i++)
        turn_add(t, &m->orders.items[i]);
    t->batches[0] = (collide_batch){
        .despawn = {t->despawn.items, t->despawn.count},
        .spawn = {t->spawn.items, t->spawn.count},
        .set = {t->set.items, t->set.count},
    };
    t->commands = (collide_commands){
        .dt = t->commands.dt,
        .batches = {t->batches, turn_has_edits(t)},
        .move = {t->move.items, t->move.count},
        .push = {t->push.items, t->push.count},
        .drop_through = {t->drop_through.items, t->drop_through.count},
    };
}

static void shuffle(dice *d, void *items, size_t count, size_t size)
{
    for (; count > 1; count--) {
        char *last = (char *)items + (count - 1) * size;
        char *other = (char *)items + dice_below(d, count) * size;
        for (size_t i = 0; i < size; i++) {
            char held = last[i];
            last[i] = other[i];
            other[i] = held;
        }
    }
}

void turn_shuffle(turn *t, dice *d)
{
    shuffle(d, t->despawn.items, t->despawn.count, sizeof *t->despawn.items);
    shuffle(d, t->drop_through.items, t->drop_through.count, sizeof *t->drop_through.items);
    shuffle(d, t->spawn.items, t->spawn.count, sizeof *t->spawn.items);
    shuffle(d, t->set.items, t->set.count, sizeof *t->set.items);
    shuffle(d, t->move.items, t->move.count, sizeof *t->move.items);
    shuffle(d, t->push.items, t->push.count, sizeof *t->push.items);
}

void turn_split(turn *t)
{
    collide_batch whole = t->batches[0];
    t->batches[0] = (collide_batch){.despawn = whole.despawn};
    t->batches[1] = (collide_batch){.spawn = whole.spawn};
    t->batches[2] = (collide_batch){.set = {whole.set.items, whole.set.count}};
    t->commands.batches.count = 3;
}

bool turn_has_edits(const turn *t)
{
    return t->despawn.count || t->spawn.count || t->set.count;
}

void turn_free(turn *t)
{
    array_free(&t->despawn);
    array_free(&t->drop_through);
    array_free(&t->spawn);
    array_free(&t->set);
    array_free(&t->move);
    array_free(&t->push);
    array_free(&t->queries);
}
