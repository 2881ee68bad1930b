#include "service/core/query/past.h"

/* About 200 MB. A world that moves more keeps a shorter past. */
enum { MAX_FLIGHTS = 8000000 };

static void empty_frame(past *p, frame *f)
{
    for (size_t i = 0; i < f->retired.count; i++)
        details_release(&f->retired.items[i].details);
    for (size_t i = 0; i < f->cells.count; i++)
        parts_release(f->cells.items[i].map);
    for (size_t i = 0; i < f->stays.count; i++) {
        cells_remove(&p->stay_index, f->stays.items[i]);
        p->free_stays.items[p->free_stays.count++] = f->stays.items[i];
    }
    array_reset(&f->flights);
    array_reset(&f->knots);
    array_reset(&f->retired);
    array_reset(&f->cells);
    array_reset(&f->stays);
    if (f->indexed) {
        strips_free(&f->index);
        cells_free(&f->giants);
    }
    f->indexed = false;
}

void frame_free(frame *f)
{
    array_free(&f->flights);
    array_free(&f->knots);
    array_free(&f->retired);
    array_free(&f->cells);
    array_free(&f->stays);
    strips_free(&f->index);
    cells_free(&f->giants);
}

void past_clear(past *p)
{
    for (size_t i = 0; i < p->frames.count; i++) {
        empty_frame(p, &p->frames.items[i]);
        frame_free(&p->frames.items[i]);
    }
    p->frames.count = p->flights = p->held = 0;
    p->spoiled = false;
}

void past_free(past *p)
{
    past_clear(p);
    array_free(&p->frames);
    array_free(&p->stays);
    array_free(&p->free_stays);
    cells_free(&p->stay_index);
}

static frame *drop_oldest(past *p, uint64_t newest)
{
    frame *oldest = past_frame(p, newest + 1 - p->held--);
    p->flights -= oldest->flights.count;
    empty_frame(p, oldest);
    return oldest;
}

void past_trim(past *p, uint64_t tick)
{
    while (p->flights > MAX_FLIGHTS)
        frame_free(drop_oldest(p, tick));
}

frame *past_open(past *p, uint64_t tick, uint32_t window)
{
    if (p->frames.count != window) {
        past_clear(p);
        if (window > 0 && array_reserve(&p->frames, window)) {
            memset(p->frames.items, 0, window * sizeof *p->frames.items);
            p->frames.count = window;
        }
    }
    if (p->frames.count == 0)
        return NULL;
    if (p->held == window)
        drop_oldest(p, tick - 1);
    return past_frame(p, tick);
}

uint32_t past_depth(const past *p, bool with_next, uint32_t window)
{
    if (!with_next)
        return p->held;
    if (p->frames.count != window)
        return window > 0;
    return p->held + (p->held < window);
}

void past_add_stay(past *p, frame *f, stay ended, rect box)
{
    size_t wanted = p->stays.count + 1;
    if (!array_reserve(&f->stays, f->stays.count + 1) || !array_reserve(&p->stays, wanted) ||
        !array_reserve(&p->free_stays, wanted) || !cells_reserve(&p->stay_index, wanted)) {
        p->spoiled = true;
        return;
    }
    uint32_t handle = p->free_stays.count > 0 ? p->free_stays.items[--p->free_stays.count]
                                              : (uint32_t)p->stays.count++;
    p->stays.items[handle] = ended;
    f->stays.items[f->stays.count++] = handle;
    cells_add(&p->stay_index, handle, box);
}

void past_retire(past *p, frame *f, uint32_t slot, uint64_t id, const saved_body *saved)
{
    if (array_push(&f->retired, (likeness){slot, id, saved->traits, saved->details}))
        details_retain(&saved->details);
    else
        p->spoiled = true;
}

void past_keep_cells(past *p, frame *f, const journal *j)
{
    p->spoiled |= !array_append(&f->cells, j->cells.items, j->cells.count);
    for (size_t i = 0; i < f->cells.count; i++)
        f->cells.items[i].map->references++;
}

static int compare_likenesses(const void *a, const void *b)
{
    uint32_t one = ((const likeness *)a)->slot;
    uint32_t other = ((const likeness *)b)->slot;
    return (one > other) - (one < other);
}

void past_close(past *p, frame *f)
{
    if (f->retired.count > 1)
        qsort(f->retired.items, f->retired.count, sizeof *f->retired.items, compare_likenesses);
    p->flights += f->flights.count;
    p->held++;
    if (p->spoiled)
        past_clear(p);
}

const likeness *past_likeness(const past *p, const bodies *b, uint32_t slot, uint64_t tick)
{
    const likeness key = {.slot = slot};
    while (++tick <= b->redefined[slot]) {
        const frame *f = past_frame(p, tick);
        const likeness *found =
            f->retired.count == 0
                ? NULL
                : bsearch(&key, f->retired.items, f->retired.count, sizeof key, compare_likenesses);
        if (found)
            return found;
    }
    return NULL;
}

void past_wind_cells(const past *p, uint64_t from, uint64_t to)
{
    for (; from > to; from--) {
        const frame *f = past_frame(p, from);
        for (size_t i = f->cells.count; i-- > 0;)
            f->cells.items[i].map->bytes[f->cells.items[i].cell] = f->cells.items[i].before;
    }
    while (from++ < to) {
        const frame *f = past_frame(p, from);
        for (size_t i = 0; i < f->cells.count; i++)
            f->cells.items[i].map->bytes[f->cells.items[i].cell] = f->cells.items[i].after;
    }
}
