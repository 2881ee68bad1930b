/* The listings of a range of ticks: contacts, track and ticks. */
#include "clients/tools/ctl/bodies.h"
#include "clients/tools/ctl/commands.h"

typedef bool (*page_reader)(ctl *, json_t *reply, void *rows);

static bool list_range(ctl *c, json_t *request, bool empty, const char *columns, page_reader read,
                       const char *if_none)
{
    table t = table_for(c, columns);
    bool complete = empty ? request != NULL : ctl_pages(c, json_incref(request), read, &t);
    json_decref(request);
    ctl_progress_end(c);
    return table_finish(c, &t, complete, empty ? "No tick is recorded in that range." : if_none);
}

static bool add_contacts(ctl *c, json_t *reply, void *rows)
{
    table *t = rows;
    json_t *contacts = json_object_get(reply, "contacts"), *contact;
    size_t index;
    ctl_listing_progress(c, reply);
    if (!learn_pair_tags(c, contacts, whole_at(reply, "to")))
        return false;
    json_array_foreach (contacts, index, contact) {
        uint64_t begin = whole_at(contact, "begin"), end = whole_at(contact, "end");
        if (t->style == TABLE_TEXT && end)
            json_object_set_new(contact, "ticks", json_integer((json_int_t)(end - begin)));
        else if (t->style == TABLE_TEXT)
            json_object_set_new(contact, "end", json_string("open"));
        table_add(t, name_pair(c, contact, t));
    }
    return true;
}

static bool run_contacts(ctl *c)
{
    bool empty;
    json_t *request = with_filter(c, ctl_range_request(c, "contacts", &empty));
    return list_range(c, request, empty,
                      ctl_switch(c, "csv") ? "begin end a a_tag b b_tag pair"
                                           : "begin end ticks a b pair",
                      add_contacts, "No contacts.");
}

const ctl_command contacts_command = {
    .name = "contacts",
    .summary = "List what touched what, from begin to end",
    .details = "It lists each contact that held at some tick of the range. The end is the first "
               "tick at which it no longer held. Tags are those at the end of the range.",
    .example = "contacts dungeon --body hero --from '5m ago'",
    .traits = CTL_READS | CTL_RANGE | CTL_TABLE,
    .options = (const ctl_option[]){BODY_OPTION, PAIR_OPTION, {0}},
    .run = run_contacts,
};

static bool add_waypoints(ctl *c, json_t *reply, void *rows)
{
    json_t *waypoint;
    size_t index;
    ctl_listing_progress(c, reply);
    json_array_foreach (json_object_get(reply, "track"), index, waypoint)
        table_add(rows, json_incref(waypoint));
    return true;
}

static bool run_track(ctl *c)
{
    uint64_t id;
    bool empty;
    if (!ctl_body(c, ctl_operand(c, 0), &id))
        return false;
    json_t *request = ctl_with_whole(c, ctl_range_request(c, "track", &empty), "body", id);
    return list_range(c, request, empty, "tick x y", add_waypoints,
                      "That body was not in the world then.");
}

const ctl_command track_command = {
    .name = "track",
    .operands = "BODY",
    .summary = "List where a body went",
    .details = "There is a row for the first tick that has the body, and for each that moved it.",
    .example = "track dungeon hero --from 10 --to 20",
    .traits = CTL_READS | CTL_RANGE | CTL_TABLE,
    .run = run_track,
};

#define COUNTED_LISTS "moved hits begin end spawned despawned marks"

static json_t *tick_summary(json_t *tick)
{
    json_t *row = json_pack("{ss}", "time", time_phrase(whole_at(tick, "time_ms")).text), *value;
    const char *name;
    json_object_foreach (tick, name, value) {
        if (json_is_array(value))
            json_object_set_new(row, name, json_integer((json_int_t)json_array_size(value)));
        else
            json_object_set(row, name, value);
    }
    return row;
}

static bool add_ticks(ctl *c, json_t *reply, void *rows)
{
    table *t = rows;
    json_t *tick;
    size_t index;
    ctl_listing_progress(c, reply);
    json_array_foreach (json_object_get(reply, "ticks"), index, tick)
        table_add(t, t->style == TABLE_JSON ? json_incref(tick) : tick_summary(tick));
    return true;
}

static bool run_ticks(ctl *c)
{
    const char *want = ctl_value(c, "want");
    if (want && !ctl_switch(c, "json"))
        return ctl_misuse(c, "--want goes with --json");
    bool empty;
    json_t *request = with_filter(c, ctl_range_request(c, "ticks", &empty));
    if (want || !ctl_switch(c, "json"))
        request = ctl_with(c, request, "want", split_words(want ? want : "time_ms " COUNTED_LISTS));
    return list_range(c, request, empty, "tick time hash " COUNTED_LISTS, add_ticks,
                      "No tick names it.");
}

const ctl_command ticks_command = {
    .name = "ticks",
    .summary = "List ticks, with their times and how much happened in each",
    .details = "With --json each line is a whole tick, as the protocol's ticks operation gives it.",
    .example = "ticks dungeon --from 40 --to 42 --json --want commands,hits",
    .traits = CTL_READS | CTL_RANGE | CTL_TABLE,
    .options =
        (const ctl_option[]){FILTER_OPTIONS,
                             {"want", "LISTS", "With --json, the lists to give, such as begin,end"},
                             {0}},
    .run = run_ticks,
};
