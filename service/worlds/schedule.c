/* Whose turn it is. Worlds with something to do wait in one line, and go to its back after each
 * turn, so a busy world holds up one thread and no other world. */
#include "service/worlds/call.h"
#include "service/worlds/state.h"
#include "service/worlds/timed_work.h"

#include <string.h>

static void queue_push(request_queue *queue, request *asked)
{
    asked->next = NULL;
    *(queue->length++ > 0 ? &queue->last->next : &queue->first) = asked;
    queue->last = asked;
}

static void queue_put_back(request_queue *queue, request *asked)
{
    asked->next = queue->first;
    queue->first = asked;
    if (queue->length++ == 0)
        queue->last = asked;
}

static request *queue_pop(request_queue *queue)
{
    request *asked = queue->first;
    if (asked) {
        queue->first = asked->next;
        queue->length--;
    }
    return asked;
}

static void release(service *self, request *asked)
{
    if (asked->world)
        atomic_fetch_sub(&self->metrics.queued_bytes, asked->frame.size);
    wire_document_free(&asked->document);
    wire_buffer_free(&asked->reply_bytes);
    self->options.host.release(self->options.host.context, asked);
}

/* ---- With the lock held ---- */

static void make_ready(service *self, world *subject)
{
    if (subject->scheduled)
        return;
    subject->scheduled = true;
    subject->next_ready = NULL;
    *(self->first_ready ? &self->last_ready->next_ready : &self->first_ready) = subject;
    self->last_ready = subject;
}

static void set_alarm(service *self, uint64_t time_ns)
{
    self->alarm_ns = time_ns;
    self->options.host.wake_at(self->options.host.context, time_ns);
}

static void wake_due_worlds(service *self, uint64_t now_ns)
{
    uint64_t next_ns = NEVER;
    for (size_t i = 0; i <= self->loaded.count; i++) {
        world *subject = i < self->loaded.count ? self->loaded.items[i] : &self->worldless;
        if (subject->due_ns <= now_ns)
            make_ready(self, subject);
        else if (subject->due_ns < next_ns)
            next_ns = subject->due_ns;
    }
    set_alarm(self, next_ns);
}

static void queue_read(service *self, request *asked)
{
    asked->world->reads++;
    queue_push(&self->reads, asked);
}

/* Returns how many there were. */
static size_t release_held_reads(service *self, world *subject)
{
    size_t held = subject->held_reads.length;
    for (request *asked; (asked = queue_pop(&subject->held_reads));)
        queue_read(self, asked);
    return held;
}

/* Says what the world waits for next. It may be freed. */
static void settle(service *self, world *subject, uint64_t now_ns)
{
    if (subject->parked && subject->reads == 0)
        subject->parked = false;
    if ((subject->requests.length > 0 && !subject->parked) || subject->due_ns <= now_ns ||
        subject->expires || (subject->is_leaving && subject->reads == 0))
        make_ready(self, subject);
    else if (subject->due_ns < self->alarm_ns)
        set_alarm(self, subject->due_ns);
    registry_forget_if_unused(self, subject);
}

/* ---- Arrivals ---- */

bool service_accept(service *self, request *asked)
{
    if (asked->frame.size > MAX_REQUEST_BYTES ||
        self->metrics.queued_bytes + asked->frame.size > MAX_QUEUED_BYTES)
        return false;
    wire_bytes name = wire_peek_text(asked->frame, "world", MAX_REQUEST_VALUES);

    pthread_mutex_lock(&self->lock);
    world *subject =
        world_name_is_valid(name.data, name.size) ? registry_enter(self, name) : &self->worldless;
    bool has_room = subject && subject->requests.length < MAX_QUEUED_REQUESTS;
    if (has_room) {
        asked->world = subject;
        count(&self->metrics.queued_bytes, asked->frame.size);
        queue_push(&subject->requests, asked);
        if (!subject->parked)
            make_ready(self, subject);
    }
    pthread_mutex_unlock(&self->lock);
    return has_room;
}

void service_turn_away(service *self, request *asked)
{
    call_refuse_busy(self, asked);
    release(self, asked);
}

/* ---- Turns ---- */

typedef struct turn {
    world *subject;
    request *asked; /* or NULL */
    bool is_being_read, holds_reads, others_wait, expires;
} turn;

static turn take_turn(service *self)
{
    uint64_t now_ns = service_now_ns(self);
    pthread_mutex_lock(&self->lock);
    if (now_ns >= self->alarm_ns)
        wake_due_worlds(self, now_ns);
    turn taken = {.subject = self->first_ready};
    if (taken.subject) {
        self->first_ready = taken.subject->next_ready;
        taken.asked = taken.subject->parked ? NULL : queue_pop(&taken.subject->requests);
        taken.subject->stuck_ns = now_ns + STUCK_SECONDS * NS_PER_SECOND;
        taken.is_being_read = taken.subject->reads > 0;
        taken.holds_reads = taken.subject->held_reads.length > 0;
        taken.expires = taken.subject->expires;
        taken.subject->expires = false;
        taken.others_wait = self->first_ready != NULL;
    }
    pthread_mutex_unlock(&self->lock);
    return taken;
}

/* False if the read was held or refused. */
static bool pass_to_reader(service *self, request *asked)
{
    world *subject = asked->world;
    pthread_mutex_lock(&self->lock);
    bool has_room = self->reads.length + subject->held_reads.length < MAX_QUEUED_READS;
    bool is_passed = has_room && !subject->is_leaving;
    if (is_passed)
        queue_read(self, asked);
    else if (has_room)
        queue_push(&subject->held_reads, asked);
    pthread_mutex_unlock(&self->lock);
    if (is_passed)
        self->options.host.wake_reader(self->options.host.context);
    else if (!has_room)
        service_turn_away(self, asked);
    return is_passed;
}

static void park(service *self, request *asked)
{
    pthread_mutex_lock(&self->lock);
    queue_put_back(&asked->world->requests, asked);
    asked->world->parked = true;
    pthread_mutex_unlock(&self->lock);
}

/* Gives a turn to the world that expiry chooses, if any. */
static uint64_t review_expiry(service *self)
{
    const char *name = NULL;
    uint64_t due_ns = expiry_review(self, &name);
    if (!name)
        return due_ns;
    pthread_mutex_lock(&self->lock);
    world *chosen = registry_enter(self, (wire_bytes){name, strlen(name)});
    if (chosen) {
        self->expiry.has_chosen = chosen->expires = true;
        make_ready(self, chosen);
    }
    pthread_mutex_unlock(&self->lock);
    return due_ns;
}

bool service_work(service *self)
{
    turn taken = take_turn(self);
    world *subject = taken.subject;
    if (!subject)
        return false;
    if (taken.others_wait)
        self->options.host.wake_worker(self->options.host.context);

    if (taken.asked) {
        call_fate fate = call_run(self, taken.asked, taken.is_being_read || taken.holds_reads);
        if (fate == CALL_PASSED_TO_READER)
            taken.is_being_read |= pass_to_reader(self, taken.asked);
        else if (fate == CALL_WAITS_FOR_READS)
            park(self, taken.asked);
        else
            release(self, taken.asked);
    }
    if (taken.expires)
        expiry_apply(self, subject, taken.is_being_read || taken.holds_reads);
    uint64_t due_ns = subject == &self->worldless
                          ? review_expiry(self)
                          : world_do_timed_work(self, subject, taken.is_being_read);

    uint64_t now_ns = service_now_ns(self);
    pthread_mutex_lock(&self->lock);
    if (subject->loaded)
        registry_update_summary(subject);
    subject->due_ns = due_ns;
    subject->stuck_ns = 0;
    subject->scheduled = false;
    subject->is_leaving = world_is_idle(self, subject, now_ns);
    size_t released = subject->is_leaving ? 0 : release_held_reads(self, subject);
    settle(self, subject, now_ns);
    pthread_mutex_unlock(&self->lock);
    while (released-- > 0)
        self->options.host.wake_reader(self->options.host.context);
    return true;
}

static bool is_stuck(const world *subject, uint64_t now_ns)
{
    return subject->stuck_ns != 0 && now_ns >= subject->stuck_ns;
}

bool service_is_stuck(service *self)
{
    uint64_t now_ns = service_now_ns(self);
    pthread_mutex_lock(&self->lock);
    bool stuck = is_stuck(&self->worldless, now_ns);
    for (size_t i = 0; i < self->known.count; i++)
        stuck |= is_stuck(self->known.items[i], now_ns);
    pthread_mutex_unlock(&self->lock);
    return stuck;
}

/* ---- Work on other threads ---- */

/* `status` says whether the world's file was found, if it is COLLIDE_OK or COLLIDE_NO_WORLD. */
static void end_read(service *self, world *subject, collide_status status)
{
    pthread_mutex_lock(&self->lock);
    subject->reads--;
    if (status == COLLIDE_OK || status == COLLIDE_NO_WORLD)
        subject->on_disk = status == COLLIDE_OK;
    bool frees_world = (subject->parked || subject->is_leaving) && subject->reads == 0;
    if (!subject->scheduled)
        settle(self, subject, 0);
    pthread_mutex_unlock(&self->lock);
    if (frees_world)
        self->options.host.wake_worker(self->options.host.context);
}

bool service_read(service *self, store_reader *reader)
{
    pthread_mutex_lock(&self->lock);
    request *asked = queue_pop(&self->reads);
    pthread_mutex_unlock(&self->lock);
    if (!asked)
        return false;
    world *subject = asked->world;
    collide_status status = call_read(self, asked, reader);
    release(self, asked);
    end_read(self, subject, status);
    return true;
}

/* ---- Starting and stopping ---- */

collide_status schedule_resume(service *self, const char *name, collide_error *error)
{
    pthread_mutex_lock(&self->lock);
    world *subject = registry_enter(self, (wire_bytes){name, strlen(name)});
    if (subject)
        make_ready(self, subject);
    pthread_mutex_unlock(&self->lock);
    return subject ? world_load(self, subject, NULL, error) : out_of_memory(error);
}

void schedule_start(service *self)
{
    if (expiry_is_on(&self->options))
        make_ready(self, &self->worldless);
}

static void drop_all(service *self, request_queue *queue)
{
    for (request *asked; (asked = queue_pop(queue));)
        release(self, asked);
}

void schedule_drop_requests(service *self)
{
    drop_all(self, &self->reads);
    drop_all(self, &self->worldless.requests);
    for (size_t i = 0; i < self->known.count; i++) {
        drop_all(self, &self->known.items[i]->requests);
        drop_all(self, &self->known.items[i]->held_reads);
    }
}
