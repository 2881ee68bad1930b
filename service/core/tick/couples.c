#include "service/core/tick/couples.h"

#include "service/core/tick/pressure.h"

enum { CONTACTS_IN_CACHE = 2048 };

static void begin_contact(lane *l, const couple *c, const touch *first, bool touching)
{
    const uint64_t *ids = l->tick->bodies->id;
    bool own_is_a = ids[c->own_slot] < ids[c->other_slot];
    penetration at = first ? first->at : (penetration){0};
    if (own_is_a)
        at.normal = real_negated(at.normal);
    if (touching)
        at = own_is_a ? contact_penetration(&c->own_figure, &c->other_figure)
                      : contact_penetration(&c->other_figure, &c->own_figure);
    new_contact begun = {
        .slot = {own_is_a ? c->own_slot : c->other_slot, own_is_a ? c->other_slot : c->own_slot},
        .brush = {normal_in_millionths(at.normal), (uint32_t)at.depth, !touching},
        .point = first ? first->at.point : at.point,
        .time = first ? millionths(first->time) : COLLIDE_ONE,
    };
    note_begun(l, begun);
}

/* Each round fetches what the next one reads, so the cache misses overlap. */
void keep_open_contacts(lane *l, const in_touch *found, run *unknown)
{
    const contacts table = *l->tick->contacts;
    const size_t count = found->items.count;
    if (count == 0 || !make_room(l, &l->kept, l->kept.count + count))
        return;
    for (size_t i = 0; table.count > CONTACTS_IN_CACHE && i < count; i++)
        contacts_prefetch(&table, found->one[i], found->other[i]);
    uint32_t *first = l->kept.items + l->kept.count;
    uint32_t *kept = first;
    uint32_t *left = unknown->items + unknown->count;
    for (size_t i = 0; i < count; i++) {
        *kept = contacts_find(&table, found->one[i], found->other[i]);
        *left = found->items.items[i];
        left += *kept == NONE;
        kept += *kept != NONE;
    }
    unknown->count = (size_t)(left - unknown->items);
    l->kept.count += (size_t)(kept - first);
    const uint32_t attempt = l->tick->attempt;
    for (; first < kept; first++) {
        contact_mark *mark = &table.marks.items[*first];
        if (mark->brief)
            (void)keep(l, &l->rebrushed, (rebrushed){*first, {.brief = false}});
        mark->seen = attempt;
    }
}

/* For two that pushed each other, though their requested paths never touched. */
static touch touch_by_pushing(const couple *c, real normal)
{
    piece own = figure_sole_piece(&c->own_figure);
    piece other = figure_sole_piece(&c->other_figure);
    return (touch){1, {normal, 0, pieces_point(&own, &other)}};
}

void examine_couple(lane *l, const couple *c, const pair *p, uint32_t known, bool touching)
{
    const tick *t = l->tick;
    if (known != NONE && touching) {
        keep_contact(l, known, (brush){0});
        return;
    }
    if (known != NONE && !t->contacts->marks.items[known].brief && began_touching(t, c))
        return;
    touch first;
    bool touched = find_first_touch(t, c, &first);
    if (!touched && !touching && p && p->flags & PAIR_MET && p->flags & PAIR_PUSHES) {
        first = touch_by_pushing(c, pair_normal(p));
        touched = true;
    }
    if (!touched && !touching)
        return;
    if (!touching)
        note_restless(l, &l->restless, c->own, c->other);
    if (known == NONE) {
        begin_contact(l, c, touched ? &first : NULL, touching);
        return;
    }
    bool own_is_a = t->bodies->id[c->own_slot] < t->bodies->id[c->other_slot];
    real normal = own_is_a ? real_negated(first.at.normal) : first.at.normal;
    keep_contact(l, known, (brush){normal_in_millionths(normal), (uint32_t)first.at.depth, true});
}

void check_for_crushing(lane *l, const couple *c)
{
    uint32_t flags = l->tick->agents[c->own].traits;
    if (flags & PASSES || !(l->tick->bodies->traits[c->other_slot].flags & IS_PLATFORM) ||
        !figures_overlap(&c->own_figure, &c->other_figure))
        return;
    (void)keep(l, &l->trapped, c->own);
    if (flags & IS_ACTOR)
        (void)keep(l, &l->crushed, c->own);
}
