#include "clients/tools/ctl/bodies.h"
#include "clients/tools/ctl/commands.h"

static void print_field(const char *title, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_null(value))
        printf("  %-10s %s\n", title, phrase_of(value).text);
}

static bool is_zero(const json_t *vector)
{
    return json_number_value(json_array_get(vector, 0)) == 0 &&
           json_number_value(json_array_get(vector, 1)) == 0;
}

static void print_path(const json_t *path)
{
    json_t *corner;
    size_t index;
    fputs("  path       ", stdout);
    json_array_foreach (path, index, corner) {
        printf("%s%s,%s", index ? " -> " : "", phrase_of(json_array_get(corner, 1)).text,
               phrase_of(json_array_get(corner, 2)).text);
        if (index > 0 && index + 1 < json_array_size(path))
            printf(" (time %s)", phrase_of(json_array_get(corner, 0)).text);
    }
    putchar('\n');
}

static void print_body(const ctl *c, const json_t *side)
{
    const json_t *body = json_object_get(side, "body");
    printf("\n%s, %s\n", label_of(c, whole_at(side, "id")).text,
           body ? phrase_at(body, "kind").text : "not in the world");
    if (!body)
        return;
    if (!is_zero(json_object_get(side, "requested")))
        print_field("asked for", side, "requested");
    if (!is_zero(json_object_get(side, "push")))
        print_field("pushed by", side, "push");
    const json_t *path = json_object_get(side, "path");
    if (json_array_size(path) <= 2 &&
        json_equal(json_object_get(side, "from"), json_object_get(side, "to")))
        print_field("stayed at", side, "to");
    else
        print_path(path);
    json_t *hit;
    size_t index;
    json_array_foreach (json_object_get(side, "hits"), index, hit) {
        printf("  blocked by %s at %s, time %s, normal %s\n",
               label_of(c, whole_at(hit, "other")).text, phrase_at(hit, "point").text,
               phrase_at(hit, "time").text, phrase_at(hit, "normal").text);
        print_field("  in cell", hit, "cell");
    }
    const json_t *ground = json_object_get(side, "ground");
    if (ground)
        printf("  stands on  %s, normal %s\n", label_of(c, whole_at(ground, "other")).text,
               phrase_at(ground, "normal").text);
    print_field("  in cell", ground, "cell");
    static const char *const filters[] = {"layer",   "mask",      "group",       "parent",
                                          "enabled", "ghost",     "one_way",     "stopped_by",
                                          "angle",   "max_slope", "step_height", "nudge"};
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        print_field(filters[i], body, filters[i]);
}

static bool print_explanation(ctl *c, const json_t *reply)
{
    const json_t *sides[] = {json_object_get(reply, "a"), json_object_get(reply, "b")};
    json_t *ids = json_array(), *hit;
    size_t index;
    for (size_t i = 0; i < 2; i++) {
        json_array_append(ids, json_object_get(sides[i], "id"));
        json_array_append(ids, json_object_get(json_object_get(sides[i], "ground"), "other"));
        json_array_foreach (json_object_get(sides[i], "hits"), index, hit)
            json_array_append(ids, json_object_get(hit, "other"));
    }
    bool learnt = learn_tags(c, ids, whole_at(reply, "tick"));
    json_decref(ids);
    if (!learnt)
        return false;
    printf("Tick %s: %s\n%s\n", phrase_at(reply, "tick").text, phrase_at(reply, "verdict").text,
           phrase_at(reply, "summary").text);
    print_body(c, sides[0]);
    print_body(c, sides[1]);
    return true;
}

static bool run_explain(ctl *c)
{
    uint64_t a, b;
    if (!ctl_body(c, ctl_operand(c, 0), &a) || !ctl_body(c, ctl_operand(c, 1), &b))
        return false;
    json_t *request = with_moment(c, ctl_request(c, "explain"), "at");
    json_t *reply = ctl_call(c, ctl_with_whole(c, ctl_with_whole(c, request, "a", a), "b", b));
    bool done = reply && (ctl_switch(c, "json") ? print_json(c, stdout, reply)
                                                : print_explanation(c, reply));
    json_decref(reply);
    return done;
}

const ctl_command explain_command = {
    .name = "explain",
    .operands = "A B",
    .summary = "Say why two bodies did or did not collide",
    .details = "It gives what each asked for and where it went, what blocked it, and the time of "
               "impact, the distance missed by, or the filter that kept them apart. A tick that is "
               "not recorded is an error, never a miss.",
    .example = "explain dungeon hero door --at 21",
    .traits = CTL_READS,
    .options = (const ctl_option[]){AT_OPTION, JSON_OPTION, {0}},
    .run = run_explain,
};
