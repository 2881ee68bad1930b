#include "service/worlds/expiry.h"

#include "service/common/log.h"
#include "service/worlds/state.h"

#include <inttypes.h>

#define REVIEW_NS NS_PER_SECOND
#define PACE_NS (10 * NS_PER_MS) /* between deletions, and the most that one turn reads files */
#define SWEEP_NS (60 * NS_PER_SECOND) /* between looks for stale WALs, and tries at a deletion */

static bool may_delete(service *host, const catalog_entry *entry)
{
    return !entry->is_claimed && !entry->error &&
           (entry->spared_until_ns == 0 || service_now_ns(host) >= entry->spared_until_ns) &&
           !holds_keep(&host->holds, entry);
}

static bool is_older(const catalog_entry *entry, const expiry_candidate *than)
{
    return !*than->name || entry->info.last_ms < than->info.last_ms;
}

static void nominate(expiry_candidate *candidate, const catalog_entry *entry)
{
    memcpy(candidate->name, entry->name, sizeof candidate->name);
    candidate->info = entry->info;
}

static bool consider(void *context, const catalog_entry *entry, const world_summary *loaded)
{
    service *host = context;
    expiry_pass *pass = &host->expiry.pass;
    (void)loaded;
    pass->bytes += entry->bytes;
    bool is_oldest = is_older(entry, &pass->oldest);
    bool is_oldest_finished =
        entry->info.finished_ms > 0 && is_older(entry, &pass->oldest_finished);
    if (!(is_oldest || is_oldest_finished) || !may_delete(host, entry))
        return true;
    if (is_oldest)
        nominate(&pass->oldest, entry);
    if (is_oldest_finished)
        nominate(&pass->oldest_finished, entry);
    return true;
}

/* What was last written before this time is too old. */
static uint64_t cutoff_ms(const service *host)
{
    uint64_t keep_ms = host->options.keep_ms, now_ms = host->options.host.wall_ms();
    return keep_ms > 0 && now_ms > keep_ms ? now_ms - keep_ms : 0;
}

/* False if nothing should go. */
static bool choose(service *host, const expiry_pass *pass)
{
    expiry *self = &host->expiry;
    uint64_t max_bytes = host->options.max_data_bytes;
    bool is_old = *pass->oldest.name && pass->oldest.info.last_ms < cutoff_ms(host);
    bool is_over = max_bytes > 0 && pass->bytes > max_bytes;
    bool has_chosen = is_old || (is_over && *pass->oldest_finished.name);
    if (is_over && !has_chosen && !self->is_over_size)
        log_event(LOG_WARN,
                  "the worlds take %" PRIu64 " bytes, which is past --max-data-bytes, but none is "
                  "finished and free to be deleted",
                  pass->bytes);
    self->is_over_size = is_over && !has_chosen;
    self->chosen = is_old ? pass->oldest : pass->oldest_finished;
    self->chosen_by = is_old ? "--keep-days" : "--max-data-bytes";
    return has_chosen;
}

uint64_t expiry_review(service *host, const char **chosen)
{
    expiry *self = &host->expiry;
    uint64_t now_ns = service_now_ns(host);
    if (!expiry_is_on(&host->options))
        return NEVER;
    if (now_ns < self->review_ns)
        return self->review_ns;
    if (self->has_chosen)
        return self->review_ns = now_ns + PACE_NS;
    if (host->options.keep_ms > 0 && now_ns >= self->sweep_ns) {
        store_sweep_stale_wals(host->options.folder, cutoff_ms(host));
        self->sweep_ns = now_ns + SWEEP_NS;
    }

    catalog_scan *scan = &self->pass.scan;
    scan->visit = consider;
    scan->context = host;
    scan->deadline_ns = now_ns + PACE_NS;
    bool is_read = catalog_visit(host, scan, NULL) == COLLIDE_OK;
    if (is_read && *scan->next)
        return self->review_ns = service_now_ns(host) + PACE_NS;
    if (is_read && choose(host, &self->pass))
        *chosen = self->chosen.name;
    self->pass = (expiry_pass){0};
    return self->review_ns = service_now_ns(host) + (*chosen ? PACE_NS : REVIEW_NS);
}

static bool is_as_chosen(service *host, world *self)
{
    const store_info *chosen = &host->expiry.chosen.info;
    store_info now;
    collide_error error;
    return !self->loaded && last_seen_refresh(host, self, &now, &error) == COLLIDE_OK &&
           strcmp(now.uid.text, chosen->uid.text) == 0 && now.tick == chosen->tick &&
           now.finished_ms == chosen->finished_ms;
}

void expiry_apply(service *host, world *self, bool is_being_read)
{
    collide_error error;
    uint64_t now_ns = service_now_ns(host);
    if (is_being_read || !is_as_chosen(host, self)) {
        catalog_spare(host, self->name, now_ns + REVIEW_NS);
    } else if (world_drop(host, self, host->expiry.chosen_by, &error) == COLLIDE_OK) {
        count(&host->metrics.expired_worlds, 1);
    } else {
        log_event(LOG_ERROR, "%s: %s", host->expiry.chosen_by, error.message);
        catalog_spare(host, self->name, now_ns + SWEEP_NS);
    }
    host->expiry.has_chosen = false;
}
