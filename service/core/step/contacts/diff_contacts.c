/* The candidates are sorted, and merged with the open contacts. One that touches and is open goes
 * on. Every other case is a question, which the workers then answer. */
#include "proto/model/hash.h"
#include "service/core/step/contacts/contacts.h"
#include "service/core/step/contacts/couple.h"
#include "service/core/step/state/pairs.h"

typedef enum verdict { NO_CONTACT, BEGINS, GOES_ON_TRANSIENT, ENDS, RESTS } verdict;

#define NOT_OPEN UINT64_MAX
#define NO_CANDIDATE UINT64_MAX

typedef struct question {
    uint64_t key;
    uint64_t source; /* the candidate's value, or NO_CANDIDATE */
    uint64_t since;  /* or NOT_OPEN */
    uint32_t at;     /* its place in the next array of contacts */
    uint8_t was_transient, verdict;
} question;

typedef ARRAY(question) question_array;

typedef struct answer_job {
    const step *step;
    question *questions;
    collide_contact *answers; /* one for each question whose verdict makes an event */
    mark_array marks[MAX_WORKERS];
    uint64_t hash_change[MAX_WORKERS];
} answer_job;

/* ---- Merging ---- */

/* An edit of a map's cells wakes those near them, and the rest of its contacts rest on. */
static bool wake_resting_contacts(const step *s)
{
    world_state *w = s->world;
    const undo_frame *frame = undo_pending(&w->undo);
    index_array slots = IN_ARENA(step_scratch(s));
    if (w->contacts.resting_count == 0)
        return true;
    for (uint32_t index = 0; index < step_count(s); index++) {
        if (has_resting_contacts(&w->contacts, slot_of(s, index)) &&
            w->awake.flags[index] & ANY_KIND & ~(uint32_t)IS_WALL)
            array_add(&slots, slot_of(s, index));
    }
    for (size_t i = 0; i < frame->edits.count; i++) {
        const edit *e = &frame->edits.items[i];
        if (e->what != EDIT_CELLS || body_at(&w->bodies, e->slot)->flags & IS_DEAD)
            array_add(&slots, e->slot);
    }
    return contacts_wake(&w->contacts, slots.items, slots.count);
}

/* Every candidate and every open contact gets a place in the next array. */
static void merge(contact_table *open, const candidate_array *found, question_array *questions)
{
    const contact *known = open->awake.items;
    contact *next = open->spare.items;
    size_t count = 0;
    size_t transient_at = 0;
    for (size_t i = 0, j = 0; i < open->awake.count || j < found->count;) {
        size_t in_step =
            open->awake.count - i < found->count - j ? open->awake.count - i : found->count - j;
        for (; in_step > 0 && known[i].key == found->items[j].key &&
               found->items[j].value & CANDIDATE_TOUCHES;
             in_step--, j++)
            next[count++] = known[i++];
        const bool is_open =
            i < open->awake.count && (j == found->count || known[i].key <= found->items[j].key);
        const bool is_found =
            j < found->count && (i == open->awake.count || found->items[j].key <= known[i].key);
        if (!is_open && !is_found)
            break;

        question q = {is_open ? known[i].key : found->items[j].key,
                      is_found ? found->items[j].value : NO_CANDIDATE,
                      is_open ? known[i].value : NOT_OPEN, .at = (uint32_t)count};
        while (transient_at < open->transients.count &&
               open->transients.items[transient_at].key < q.key)
            transient_at++;
        q.was_transient = transient_at < open->transients.count &&
                          open->transients.items[transient_at].key == q.key;
        next[count++] = (contact){q.key, q.since};
        array_add(questions, q);
        i += is_open;
        j += is_found;
    }
    open->spare.count = count;
}

/* ---- Answering ---- */

/* Whether this tick would have found the contact, were it still there. A platform looks only at
 * walls, and those around it look at it. */
static bool was_looked_for(const step *s, uint32_t slot, uint32_t other)
{
    uint32_t flags = body_at(&s->world->bodies, slot)->flags;
    uint32_t other_flags = body_at(&s->world->bodies, other)->flags;
    if (flags & IS_DEAD || flags & other_flags & IS_BARRIER)
        return true;
    if (flags & IS_WALL || (flags & IS_PLATFORM && !(other_flags & IS_WALL)))
        return false;
    return state_of_slot(s, slot) & IS_AWAKE;
}

/* For an open contact that the tick has not made again. It may have been filtered out with nobody
 * looking, as when the actor beside a resting platform becomes a wall. */
static verdict end_or_rest(const step *s, const question *q, collide_contact *told)
{
    const body_table *all = &s->world->bodies;
    const slot_pair slots = contact_slots(q->key);
    if (!q->was_transient && !was_looked_for(s, slots.a, slots.b) &&
        !was_looked_for(s, slots.b, slots.a) && bodies_may_meet(all, slots.a, slots.b))
        return RESTS;
    contact_describe(all, (contact){q->key, q->since}, told);
    if ((body_at(all, slots.a)->flags | body_at(all, slots.b)->flags) & IS_DEAD)
        told->reason = COLLIDE_DESPAWNED;
    else if (q->source == NO_CANDIDATE && !bodies_may_meet(all, slots.a, slots.b))
        told->reason = COLLIDE_FILTERED;
    return ENDS;
}

static void couple_of_candidate(const step *s, const question *q, couple *c)
{
    const uint32_t source = (uint32_t)q->source;
    const slot_pair slots = contact_slots(q->key);
    if (q->source & CANDIDATE_WITH_BARRIER)
        couple_with_barrier(s, source, slots.a ^ slots.b ^ slot_of(s, source), c);
    else
        couple_of_pair(s, pair_at(s, source), c);
}

static verdict answer(const step *s, const question *q, mark_array *marks, collide_contact *told)
{
    if (q->source == NO_CANDIDATE)
        return end_or_rest(s, q, told);
    const bool is_open = q->since != NOT_OPEN;
    finding found;
    found.touching = q->source & CANDIDATE_TOUCHES;
    found.was_lasting = is_open && !q->was_transient;
    if (q->source & CANDIDATE_WITH_BARRIER ||
        !examine_boxes(s, pair_at(s, (uint32_t)q->source), &found)) {
        couple c;
        couple_of_candidate(s, q, &c);
        examine_couple(s, &c, &found);
    }
    if (!found.has_first && !found.touching)
        return is_open ? end_or_rest(s, q, told) : NO_CONTACT;

    contact_describe(&s->world->bodies, (contact){q->key, is_open ? q->since : s->world->tick + 1},
                     told);
    if (!found.touching)
        mark_either(s, marks, found.own, found.other, STAYS_AWAKE);
    told->normal = normal_in_millionths(found.at.normal);
    told->depth = (uint32_t)found.at.depth;
    told->brief = !found.touching;
    if (is_open)
        return GOES_ON_TRANSIENT;
    told->point = found.has_first ? found.first.at.point : found.at.point;
    told->time = found.has_first ? millionths(found.first.time) : COLLIDE_ONE;
    return BEGINS;
}

/* Questions come in no useful order, so what they read is fetched ahead. Each round finds the
 * addresses for the next. */
PREFETCHER void prefetch_body(const body *b)
{
    __builtin_prefetch(&b->id);
    __builtin_prefetch(&b->awake);
}

PREFETCHER void prefetch_records(const step *s, const question *q)
{
    const slot_pair slots = contact_slots(q->key);
    prefetch_body(body_at(&s->world->bodies, slots.a));
    prefetch_body(body_at(&s->world->bodies, slots.b));
    if (!(q->source & CANDIDATE_WITH_BARRIER))
        __builtin_prefetch(pair_at(s, (uint32_t)q->source));
}

PREFETCHER void prefetch_motion(const step *s, uint32_t index)
{
    __builtin_prefetch(body_of(s, index));
    __builtin_prefetch(&s->motions.moves[index]);
    __builtin_prefetch(&s->motions.notes[index]);
    __builtin_prefetch(&s->world->awake.slots[index]);
    __builtin_prefetch(&s->world->awake.definitions[index]);
}

PREFETCHER void prefetch_motions(const step *s, const question *q)
{
    const uint32_t source = (uint32_t)q->source;
    if (!(q->source & CANDIDATE_WITH_BARRIER)) {
        prefetch_motion(s, pair_at(s, source)->a);
        prefetch_motion(s, pair_at(s, source)->b);
    } else if (q->source != NO_CANDIDATE) {
        prefetch_motion(s, source);
    }
}

PREFETCHER void prefetch_notes_of(const step *s, uint32_t index, bool follows_them)
{
    if (!(body_of(s, index)->state & (HAS_HITS | HAS_LEGS)))
        return;
    const notes *noted = notes_of(s, index);
    __builtin_prefetch(follows_them ? (const void *)noted->hits : noted);
    if (follows_them && noted->legs) {
        __builtin_prefetch(noted->legs);
        __builtin_prefetch(noted->legs + 1);
        __builtin_prefetch(noted->walls);
    }
}

PREFETCHER void prefetch_notes(const step *s, const question *q, bool follows_them)
{
    const uint32_t source = (uint32_t)q->source;
    if (!(q->source & CANDIDATE_WITH_BARRIER)) {
        prefetch_notes_of(s, pair_at(s, source)->a, follows_them);
        prefetch_notes_of(s, pair_at(s, source)->b, follows_them);
    } else if (q->source != NO_CANDIDATE) {
        prefetch_notes_of(s, source, follows_them);
    }
}

static void answer_range(void *context, unsigned part, size_t from, size_t until)
{
    answer_job *job = context;
    const step *s = job->step;
    const bool fetches = outgrows_cache(s);
    mark_array marks = IN_ARENA(&s->workers[part].scratch);
    uint64_t hash_change = 0;
    for (size_t i = from; i < until; i++) {
        question *q = &job->questions[i];
        collide_contact *told = &job->answers[i];
        if (i + 8 < until)
            prefetch_records(s, q + 8);
        if (fetches && i + 8 < until) {
            prefetch_motions(s, q + 5);
            prefetch_notes(s, q + 3, false);
            prefetch_notes(s, q + 1, true);
        }
        q->verdict = (uint8_t)answer(s, q, &marks, told);
        if (q->verdict == BEGINS || q->verdict == ENDS)
            hash_change += (q->verdict == BEGINS ? 1 : UINT64_MAX) *
                           hash_contact(told->a, told->b, told->since);
    }
    job->marks[part] = marks;
    job->hash_change[part] = hash_change;
}

/* ---- Taking the verdicts ---- */

/* The answers with one verdict, by their ids. */
static collide_contacts events_in_order(const step *s, const answer_job *job, size_t question_count,
                                        verdict wanted, size_t count)
{
    sort_key *keys = count > 0 ? sort_keys_in(step_scratch(s), count + 1) : NULL;
    collide_contact *events = keys ? arena_take(step_memory(s), count, sizeof *events) : NULL;
    if (!events)
        return (collide_contacts){0};
    for (size_t i = 0, next = 0; i < question_count; i++) {
        keys[next].item = (uint32_t)i;
        next += job->questions[i].verdict == wanted;
    }
    for (size_t i = 0; i < count; i++)
        keys[i] =
            (sort_key){job->answers[keys[i].item].a, job->answers[keys[i].item].b, keys[i].item};
    sort_keys(keys, count);
    for (size_t i = 0; i < count; i++)
        events[i] = job->answers[keys[i].item];
    return (collide_contacts){events, count};
}

static void take_verdict(const step *s, const question *q, const collide_contact *told,
                         contact_changes *changes)
{
    undo_frame *frame = undo_pending(&s->world->undo);
    const bool stays = q->verdict == BEGINS || q->verdict == GOES_ON_TRANSIENT;
    s->world->contacts.spare.items[q->at].value = stays ? told->since : NOT_OPEN;
    if (stays && told->brief)
        array_add(&changes->transients, (transient){q->key, told->normal, told->depth});
    if (q->verdict == BEGINS)
        frame->begun.items[frame->begun.count++] = q->key;
    else if (q->verdict == ENDS)
        frame->ended.items[frame->ended.count++] = (contact){q->key, q->since};
    else if (q->verdict == RESTS)
        array_add(&changes->resting, (contact){q->key, q->since});
}

static void take_verdicts(const step *s, const answer_job *job, size_t count,
                          contact_changes *changes)
{
    undo_frame *frame = undo_pending(&s->world->undo);
    size_t counts[RESTS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        counts[job->questions[i].verdict]++;
    if (contacts_count(&s->world->contacts) + counts[BEGINS] - counts[ENDS] > COLLIDE_MAX_CONTACTS)
        s->workers->trouble = TOO_MANY_CONTACTS;
    else if (!array_reserve(&frame->begun, counts[BEGINS]) ||
             !array_reserve(&frame->ended, counts[ENDS]))
        s->workers->trouble = SHORT_OF_MEMORY;
    if (step_failed(s))
        return;

    for (size_t i = 0; i < count; i++)
        take_verdict(s, &job->questions[i], &job->answers[i], changes);
    contact_array *next = &s->world->contacts.spare;
    contact *kept = next->items;
    for (const contact *c = next->items, *end = c + next->count; c < end; c++) {
        const bool is_open = c->value != NOT_OPEN;
        *kept = *c;
        kept += is_open;
    }
    next->count = (size_t)(kept - next->items);

    changes->begin = events_in_order(s, job, count, BEGINS, counts[BEGINS]);
    changes->end = events_in_order(s, job, count, ENDS, counts[ENDS]);
    changes->brushed = events_in_order(s, job, count, GOES_ON_TRANSIENT, counts[GOES_ON_TRANSIENT]);
}

static void answer_questions(step *s, const question_array *questions, contact_changes *changes)
{
    /* A question takes about as long as this many bodies do in other stages. */
    enum { QUESTION_COST = 4 };
    answer_job job;
    job.step = s;
    job.questions = questions->items;
    if (!(job.answers = arena_take(step_scratch(s), questions->count, sizeof *job.answers)))
        return;
    const unsigned parts = step_parts_for(s, QUESTION_COST * questions->count);
    step_parallel(s, parts, questions->count, answer_range, &job);
    for (unsigned part = 0; part < parts; part++) {
        apply_marks(s, &job.marks[part]);
        changes->hash_change += job.hash_change[part];
    }
    take_verdicts(s, &job, questions->count, changes);
}

/* More than this many that touch are sure to be too many, however the open ones fare. */
static bool are_too_many(const candidate_array *found)
{
    size_t touching = 0;
    for (size_t i = 0; found->count > COLLIDE_MAX_CONTACTS && i < found->count; i++)
        touching += (found->items[i].value & CANDIDATE_TOUCHES) != 0;
    return touching > COLLIDE_MAX_CONTACTS;
}

void diff_contacts(step *s, contact_changes *changes)
{
    contact_table *open = &s->world->contacts;
    arena *scratch = step_scratch(s);
    *changes = (contact_changes){.transients = IN_ARENA(step_memory(s)),
                                 .resting = IN_ARENA(step_memory(s))};
    candidate_array found = IN_ARENA(scratch);
    if (array_reserve(&found, open->awake.count + open->awake.count / 4))
        find_candidates(s, &found);
    if (are_too_many(&found))
        s->workers->trouble = TOO_MANY_CONTACTS;
    if (step_failed(s))
        return;
    if (!wake_resting_contacts(s) ||
        !array_reserve(&open->spare, open->awake.count + found.count)) {
        s->workers->trouble = SHORT_OF_MEMORY;
        return;
    }

    sort_hashed_keys(found.items, open->spare.items, found.count);
    question_array questions = IN_ARENA(scratch);
    if (array_reserve(&questions, open->spare.capacity / 8 + 2 * open->transients.count))
        merge(open, &found, &questions);
    if (questions.count > 0 && !step_failed(s))
        answer_questions(s, &questions, changes);
}
