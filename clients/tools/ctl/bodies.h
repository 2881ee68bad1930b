/* Bodies as people name them: by id, by tag, or as they are printed, "tag#id". */
#ifndef CLIENTS_TOOLS_CTL_BODIES_H
#define CLIENTS_TOOLS_CTL_BODIES_H

#include "clients/tools/ctl/table.h"

#define LATEST_TICK UINT64_MAX

/* Appends the id, or every id that has the tag at that tick. */
bool add_bodies(ctl *c, const char *text, uint64_t tick, json_t *ids);

/* Adds the `body`, `pair` or `layer` that FILTER_OPTIONS chose, as ctl_with() would. */
json_t *with_filter(ctl *c, json_t *request);

#define BODY_OPTION                                                  \
    {                                                                \
        "body", "BODY", "Only this body; give it twice for the pair" \
    }
#define PAIR_OPTION                      \
    {                                    \
        "pair", "HASH", "Only this pair" \
    }
#define FILTER_OPTIONS                                       \
    BODY_OPTION, PAIR_OPTION,                                \
    {                                                        \
        "layer", "BIT", "Only bodies on this layer, 0 to 31" \
    }

/* Looks up the tags, as of that tick, of those `ids` that are not known yet. */
bool learn_tags(ctl *c, const json_t *ids, uint64_t tick);

/* Notes a body's tag, which may be NULL. Forgetting one makes it be looked up again. */
void note_tag(ctl *c, uint64_t id, json_t *tag);
void forget_tag(ctl *c, uint64_t id);

/* Borrowed; JSON null if it has none. */
json_t *tag_of(const ctl *c, uint64_t id);

/* "tag#id" or "#id", safe for a terminal. */
typedef struct label {
    char text[6 * COLLIDE_MAX_TAG_BYTES + 24];
} label;

label label_of(const ctl *c, uint64_t id);

/* For entries with `a` and `b`. name_pair() gives a row for the table: in text the two are labels,
 * and otherwise they have `a_tag` and `b_tag` beside them. */
bool learn_pair_tags(ctl *c, const json_t *entries, uint64_t tick);
json_t *name_pair(const ctl *c, json_t *entry, const table *t);

#endif
