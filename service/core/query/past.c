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

static bool set_window(past *p, uint32_t window)
{
    size_t frames = window > 0 ? (size_t)window + 1 : 0;
    if (p->frames.count == frames)
        return true;
    past_clear(p);
    if (!array_reserve(&p->frames, frames))
        return false;
    while (p->frames.count < frames)
        p->frames.items[p->frames.count++] = (frame){0};
    return true;
}

bool past_reserve(past *p, uint64_t tick, uint32_t window, frame_size size)
{
    if (!set_window(p, window))
        return false;
    if (window == 0)
        return true;
    frame *f = past_frame(p, tick);
    size_t stays = p->stays.count + size.stays;
    return array_reserve(&f->flights, size.flights) && array_reserve(&f->knots, size.knots) &&
           array_reserve(&f->retired, size.retired) && array_reserve(&f->cells, size.cells) &&
           array_reserve(&f->stays, size.stays) && array_reserve(&p->stays, stays) &&
           array_reserve(&p->free_stays, stays) && cells_reserve(&p->stay_index, stays);
}

void past_add_stay(past *p, frame *f, stay ended, rect box)
{
    uint32_t handle = p->free_stays.count > 0 ? p->free_stays.items[--p->free_stays.count]
                                              : (uint32_t)p->stays.count++;
    p->stays.items[handle] = ended;
    f->stays.items[f->stays.count++] = handle;
    cells_add(&p->stay_index, handle, box);
}

void frame_retire(frame *f, uint32_t slot, uint64_t id, const saved_body *saved)
{
    f->retired.items[f->retired.count++] = (likeness){slot, id, saved->traits, saved->details};
    details_retain(&saved->details);
}

void frame_keep_cells(frame *f, const journal *j)
{
    for (size_t i = 0; i < j->cells.count; i++) {
        f->cells.items[f->cells.count++] = j->cells.items[i];
        j->cells.items[i].map->references++;
    }
}

static int compare_likenesses(const void *a, const void *b)
{
    uint32_t one = ((const likeness *)a)->slot;
    uint32_t other = ((const likeness *)b)->slot;
    return (one > other) - (one < other);
}

void past_close(past *p, uint64_t tick)
{
    frame *f = past_frame(p, tick);
    if (f->retired.count > 1)
        qsort(f->retired.items, f->retired.count, sizeof *f->retired.items, compare_likenesses);
    p->flights += f->flights.count;
    if (++p->held == p->frames.count)
        drop_oldest(p, tick);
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
