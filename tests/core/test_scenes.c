/* Plays the scene files on the core, in every variant.
 *
 *   scenes          all of tests/scenes/
 *   scenes FILE     that file alone, as it stands, printing each tick */
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/core/scene_json.h"
#include "tests/support/unit.h"

#define TOLERANCE 0.01

static const scene_variant variants[] = {
    {.name = "scenes_as_written"},
    {.name = "scenes_mirrored_in_x", .mirror_x = true},
    {.name = "scenes_mirrored_in_y", .mirror_y = true},
    {.name = "scenes_transposed", .transpose = true},
    {.name = "scenes_far_from_the_origin", .far = true},
    {.name = "scenes_with_other_ids", .other_ids = true},
    {"scenes_changed_in_every_way", true, true, true, true, true},
};

/* A scene that rests on a rule with a preferred axis, sign or place says so in `fixed`. */
static bool applies(const json_t *scene, const scene_variant *variant)
{
    const char *fixed = json_string_value(json_object_get(scene, "fixed"));
    if (!fixed)
        return true;
    return !(variant->transpose && strstr(fixed, "axes")) &&
           !((variant->mirror_x || variant->mirror_y) && strstr(fixed, "signs")) &&
           !(variant->far && strstr(fixed, "place"));
}

/* Lists must be complete; an object may have more fields than are wanted. */
static bool matches(const json_t *got, json_t *want)
{
    if (json_is_number(want))
        return json_is_number(got) &&
               fabs(json_number_value(got) - json_number_value(want)) <= TOLERANCE;
    if (json_is_array(want)) {
        bool same = json_is_array(got) && json_array_size(got) == json_array_size(want);
        for (size_t i = 0; same && i < json_array_size(want); i++)
            same = matches(json_array_get(got, i), json_array_get(want, i));
        return same;
    }
    const char *key;
    json_t *value;
    json_object_foreach (want, key, value)
        if (!matches(json_object_get(got, key), value))
            return false;
    return json_is_object(want) || json_equal(got, want);
}

static const json_t *body_field(const json_t *reply, const json_t *id, const char *key)
{
    const json_t *bodies = json_object_get(reply, "bodies");
    for (size_t i = 0; i < json_array_size(bodies); i++)
        if (json_equal(json_object_get(json_array_get(bodies, i), "id"), id))
            return json_object_get(json_array_get(bodies, i), key);
    return NULL;
}

static bool between(double value, const json_t *entry, size_t least, size_t most)
{
    return value >= number_at(entry, least) - TOLERANCE &&
           value <= number_at(entry, most) + TOLERANCE;
}

static bool bodies_hold(const json_t *reply, const char *key, const json_t *entry)
{
    const char *field = strcmp(key, "velocity") == 0 ? key : "pos";
    const json_t *got = body_field(reply, json_array_get(entry, 0), field);
    double x = number_at(got, 0), y = number_at(got, 1);
    if (!got)
        return false;
    if (strcmp(key, "inside") == 0)
        return between(x, entry, 1, 3) && between(y, entry, 2, 4);
    if (strcmp(key, "apart") != 0)
        return between(x, entry, 1, 1) && between(y, entry, 2, 2);
    const json_t *other = body_field(reply, json_array_get(entry, 1), "pos");
    return other && between(hypot(x - number_at(other, 0), y - number_at(other, 1)), entry, 2, 3);
}

/* `[id, id, fields]` as an event, whose normal points from the lesser id. */
static json_t *wanted_event(const json_t *entry)
{
    json_t *a = json_array_get(entry, 0), *b = json_array_get(entry, 1);
    json_t *event =
        json_array_size(entry) > 2 ? json_copy(json_array_get(entry, 2)) : json_object();
    const json_t *normal = json_object_get(event, "normal");
    bool turned = json_integer_value(a) > json_integer_value(b);
    json_object_set(event, "a", turned ? b : a);
    json_object_set(event, "b", turned ? a : b);
    if (turned && normal)
        json_object_set_new(event, "normal",
                            json_pack("[ff]", -number_at(normal, 0), -number_at(normal, 1)));
    return event;
}

/* Other ids change the order, which the property tests hold instead. */
static bool matches_in_any_order(json_t *got, const json_t *want)
{
    json_t *left = json_copy(got), *entry;
    size_t i;
    json_array_foreach (want, i, entry) {
        json_t *wanted = json_is_array(entry) ? wanted_event(entry) : json_incref(entry);
        size_t at = 0;
        while (at < json_array_size(left) && !matches(json_array_get(left, at), wanted))
            at++;
        json_array_remove(left, at);
        json_decref(wanted);
    }
    bool same = json_array_size(got) == json_array_size(want) && json_array_size(left) == 0;
    json_decref(left);
    return same;
}

static bool have_none_in_common(const json_t *one, const json_t *other)
{
    for (size_t i = 0; i < json_array_size(one) * json_array_size(other); i++)
        if (json_equal(json_array_get(one, i % json_array_size(one)),
                       json_array_get(other, i / json_array_size(one))))
            return false;
    return true;
}

static bool holds(const json_t *reply, const char *key, json_t *want)
{
    if (strcmp(key, "still") == 0)
        return have_none_in_common(json_object_get(reply, "moved"), want);
    json_t *got = json_object_get(reply, key);
    if (got)
        return strcmp(key, "results") == 0 ? matches(got, want) : matches_in_any_order(got, want);
    for (size_t i = 0; i < json_array_size(want); i++)
        if (!bodies_hold(reply, key, json_array_get(want, i)))
            return false;
    return true;
}

static void print_json(const char *label, const json_t *value)
{
    printf("  %s: ", label);
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    putchar('\n');
}

static bool all_hold(const json_t *reply, json_t *expect)
{
    const char *key;
    json_t *want;
    json_object_foreach (expect, key, want) {
        if (holds(reply, key, want))
            continue;
        const json_t *got = json_object_get(reply, key);
        printf("%s\n", key);
        print_json("expected", want);
        print_json("got", got ? got : json_object_get(reply, "bodies"));
        return false;
    }
    return true;
}

static void print_reply(uint64_t tick, json_t *reply)
{
    const char *key;
    json_t *list;
    printf("tick %llu\n", (unsigned long long)tick);
    json_object_foreach (reply, key, list)
        if (json_array_size(list))
            print_json(key, list);
}

static bool play_entry(collide_world *world, const json_t *entry, double precision, bool print)
{
    json_int_t times = json_integer_value(json_object_get(entry, "times"));
    scene_step step;
    scene_read_step(&step, json_object_get(entry, "send"), precision);
    bool passed = true;
    do {
        collide_outcome outcome;
        collide_error error;
        if (collide_world_step(world, &step.commands, &outcome, &error) != COLLIDE_OK) {
            printf("refused: %s: %s\n", error.path, error.message);
            passed = false;
            break;
        }
        json_t *reply = scene_reply(world, &outcome, &step);
        if (print)
            print_reply(outcome.tick, reply);
        passed = all_hold(reply, json_object_get(entry, "each")) &&
                 (times > 1 || all_hold(reply, json_object_get(entry, "expect")));
        json_decref(reply);
    } while (passed && --times > 0);
    scene_step_free(&step);
    return passed;
}

static bool play(const json_t *scene, bool print)
{
    collide_settings settings = scene_read_settings(json_object_get(scene, "world"));
    settings.rewind_ticks = 60;
    collide_world *world = collide_world_create(&settings);
    const json_t *ticks = json_object_get(scene, "ticks");
    bool passed = world != NULL;
    for (size_t i = 0; passed && i < json_array_size(ticks); i++)
        passed = play_entry(world, json_array_get(ticks, i), settings.precision, print);
    if (world && !passed)
        printf("  in %s, at tick %llu\n", json_string_value(json_object_get(scene, "name")),
               (unsigned long long)collide_world_tick(world));
    collide_world_destroy(world);
    return passed;
}

/* Returns how many scenes failed. */
static int play_file(const char *path, const scene_variant *variant, bool print)
{
    json_error_t error;
    json_t *scenes = json_load_file(path, 0, &error), *scene;
    if (!json_array_size(scenes)) {
        printf("%s holds no list of scenes: %s\n", path, error.text);
        json_decref(scenes);
        return 1;
    }
    int failed = 0;
    size_t i;
    json_array_foreach (scenes, i, scene) {
        if (!applies(scene, variant))
            continue;
        json_t *restated = scene_restate(scene, variant);
        failed += !play(restated, print);
        json_decref(restated);
    }
    json_decref(scenes);
    return failed;
}

static void every_scene_holds(void **state)
{
    glob_t files;
    assert_int_equal(glob("tests/scenes/*.json", 0, NULL, &files), 0);
    int failed = 0;
    for (size_t i = 0; i < files.gl_pathc; i++)
        failed += play_file(files.gl_pathv[i], *state, false);
    globfree(&files);
    assert_int_equal(failed, 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return play_file(argv[1], &variants[0], true) != 0;
    struct CMUnitTest tests[COUNT_OF(variants)];
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        tests[i] = (struct CMUnitTest){.name = variants[i].name,
                                       .test_func = every_scene_holds,
                                       .initial_state = (void *)&variants[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
