#include "clients/tools/ctl/bodies.h"
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"

#include <inttypes.h>

typedef struct tally {
    uint64_t verified, checksummed, unchanged, rules;
    json_t *other_rules, *difference, *first_change;
} tally;

static bool holds(const json_t *list, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), value))
            return true;
    return false;
}

static bool count_page(ctl *c, json_t *reply, void *context)
{
    tally *sum = context;
    sum->verified += whole_at(reply, "verified");
    sum->checksummed += whole_at(reply, "checksummed");
    sum->unchanged += whole_at(reply, "unchanged");
    if (!sum->first_change)
        sum->first_change = json_incref(json_object_get(reply, "first_change"));
    sum->rules = whole_at(reply, "rules");
    json_t *version, *difference = json_object_get(reply, "difference");
    size_t index;
    json_array_foreach (json_object_get(reply, "other_rules"), index, version)
        if (!holds(sum->other_rules, version))
            json_array_append(sum->other_rules, version);
    if (json_is_object(difference) && !sum->difference)
        sum->difference = json_incref(difference);
    ctl_page_progress(c, "Verifying", reply);
    return true;
}

static void describe_other_rules(const tally *sum)
{
    printf("%" PRIu64 " could only be checksummed: they were made under rules version %s, and "
           "this is version %" PRIu64 ".\n",
           sum->checksummed, phrase_of(sum->other_rules).text, sum->rules);
    if (sum->unchanged == 0 && !sum->first_change)
        return;
    printf("%" PRIu64 " of those come out the same under this version.", sum->unchanged);
    const json_t *body = json_object_get(sum->first_change, "body");
    if (sum->first_change)
        printf(" The first that does not is tick %s, in `%s`%s%s. That is no fault of the log.",
               phrase_at(sum->first_change, "tick").text,
               phrase_at(sum->first_change, "field").text, json_is_integer(body) ? " at body " : "",
               json_is_integer(body) ? phrase_of(body).text : "");
    putchar('\n');
}

static void describe(ctl *c, const tally *sum)
{
    printf("%s: %" PRIu64 " tick%s resolved again to the logged outcome.\n", c->world,
           sum->verified, sum->verified == 1 ? "" : "s");
    if (sum->checksummed)
        describe_other_rules(sum);
    if (!sum->difference)
        return;
    const json_t *body = json_object_get(sum->difference, "body");
    if (strcmp(text_at(sum->difference, "field"), "wal") == 0) {
        printf("But %s.\n", phrase_at(sum->difference, "message").text);
        return;
    }
    bool damaged = strcmp(text_at(sum->difference, "field"), "row") == 0;
    printf("Tick %s %s", phrase_at(sum->difference, "tick").text,
           damaged ? "is damaged" : "differs");
    if (json_is_integer(body))
        printf(" at body %s", phrase_of(body).text);
    printf(": %s\n", phrase_at(sum->difference, "message").text);
    if (damaged)
        puts("collidectl salvage copies out the ticks that are sound.");
}

static bool run_verify(ctl *c)
{
    uint64_t from, to;
    if (!ctl_range(c, &from, &to))
        return false;
    tally sum = {.other_rules = json_array()};
    /* A world with no ticks is asked too, since they may be missing. */
    bool done =
        (to < from && to > 0) ||
        ctl_pages(c, ctl_ticks_request(c, "verify", to > 0 ? from : 0, to), count_page, &sum);
    ctl_progress_end(c);
    if (done && ctl_switch(c, "json")) {
        json_t *result = json_pack("{sI sI sO sO? sI sO?}", "verified", (json_int_t)sum.verified,
                                   "checksummed", (json_int_t)sum.checksummed, "other_rules",
                                   sum.other_rules, "difference", sum.difference, "unchanged",
                                   (json_int_t)sum.unchanged, "first_change", sum.first_change);
        done = print_json(c, stdout, result);
        json_decref(result);
    } else if (done) {
        describe(c, &sum);
    }
    done = done && !sum.difference;
    json_decref(sum.other_rules);
    json_decref(sum.difference);
    json_decref(sum.first_change);
    return done;
}

const ctl_command verify_command = {
    .name = "verify",
    .summary = "Resolve the logged commands again, and name the first difference",
    .details = "Ticks made under another rules version can only be checksummed, and are counted "
               "apart. Of older ones it also says how many come out the same today. The exit "
               "status is 1 if a tick differs, is damaged or is missing.",
    .example = "verify collided-data/dungeon.db",
    .traits = CTL_READS | CTL_RANGE,
    .options = (const ctl_option[]){JSON_OPTION, {0}},
    .run = run_verify,
};
