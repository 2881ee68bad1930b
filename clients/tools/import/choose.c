/* Which layers, and which of their values, become walls, one-way walls and sensors. */
#include "clients/tools/import/importer.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MAX_LAYERS 65536

typedef struct wanted_value {
    const char *text;
    bool is_number, met;
    int64_t number;
} wanted_value;

struct pick {
    import_role role;
    char *name; /* the values point into it */
    ARRAY(wanted_value) values;
    int (*compare)(const char *, const char *, size_t);
};

bool chooser_add(importer *in, chooser *from, const char *group, layer found)
{
    if (from->layers.count == MAX_LAYERS)
        return import_fail(in, "it has over %d layers", MAX_LAYERS);
    if ((group ? strlen(group) : 0) + strlen(found.name) > LAYER_MAX_PATH_BYTES)
        return import_fail(in, "a layer's name, with its groups', is over %d bytes",
                           LAYER_MAX_PATH_BYTES);
    if (asprintf(&found.path, "%s%s%s", group ? group : "", group ? "/" : "", found.name) < 0)
        return import_out_of_memory(in);
    if (array_push(&from->layers, found))
        return true;
    free(found.path);
    return import_out_of_memory(in);
}

void chooser_free(chooser *from)
{
    for (size_t i = 0; i < from->layers.count; i++)
        free(from->layers.items[i].path);
    for (size_t i = 0; i < from->picks.count; i++) {
        free(from->picks.items[i].name);
        array_free(&from->picks.items[i].values);
    }
    array_free(&from->layers);
    array_free(&from->picks);
    json_decref(from->names);
}

/* ---- Layers ---- */

/* The name may be any run of whole parts of the path, so a group's name covers its layers. */
static bool covers(const chooser *from, const pick *wanted, const layer *candidate)
{
    size_t length = strlen(wanted->name);
    for (const char *part = candidate->path; part;) {
        if (wanted->compare(part, wanted->name, length) == 0 &&
            (part[length] == '\0' || part[length] == '/'))
            return true;
        part = strchr(part, '/');
        part = part ? part + 1 : NULL;
    }
    return from->any_name_fits;
}

/* Case matters only where a layer has the exact name. */
static bool find_layer(const chooser *from, pick *wanted)
{
    for (int exact = 1; exact >= 0; exact--) {
        wanted->compare = exact ? strncmp : strncasecmp;
        for (size_t i = 0; i < from->layers.count; i++)
            if (covers(from, wanted, &from->layers.items[i]))
                return true;
    }
    return false;
}

static void offer_layers(importer *in, const chooser *from)
{
    for (size_t i = 0; i < from->layers.count; i++)
        import_offer(in, "%s (%s)", from->layers.items[i].path, from->layers.items[i].type);
}

static bool split_values(importer *in, pick *wanted, char *list)
{
    for (char *text; (text = strsep(&list, ","));) {
        text += strspn(text, " ");
        for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';)
            text[--length] = '\0';
        if (*text == '\0')
            return import_fail(in, "a value is missing after \"%s:\"", wanted->name);
        char *end;
        int64_t number = strtoll(text, &end, 10);
        if (!array_push(&wanted->values,
                        (wanted_value){.text = text, .is_number = !*end, .number = number}))
            return import_out_of_memory(in);
    }
    return true;
}

static bool add_pick(importer *in, chooser *from, import_choice choice)
{
    if (!array_push(&from->picks, (pick){.role = choice.role}))
        return import_out_of_memory(in);
    pick *wanted = &from->picks.items[from->picks.count - 1];
    wanted->name = strdup(choice.layer);
    if (!wanted->name)
        return import_out_of_memory(in);

    /* A layer's own name may hold a colon. */
    char *colon = strrchr(wanted->name, ':');
    if (colon && (from->any_name_fits || !find_layer(from, wanted))) {
        *colon = '\0';
        if (!split_values(in, wanted, colon + 1))
            return false;
    }
    if (find_layer(from, wanted))
        return true;
    offer_layers(in, from);
    return import_fail(in, "it has no layer named \"%.100s\". Its layers are:", wanted->name);
}

/* Whether `name` is one of `words`, but for case, punctuation, a plural and a last "layer". */
static bool is_one_of(const char *name, const char *const *words, size_t count)
{
    char plain[32];
    size_t length = 0;
    for (; *name && length < sizeof plain; name++)
        if (isalnum((unsigned char)*name) || (unsigned char)*name >= 0x80)
            plain[length++] = (char)tolower((unsigned char)*name);
    if (length > 5 && memcmp(plain + length - 5, "layer", 5) == 0)
        length -= 5;
    if (length > 0 && plain[length - 1] == 's')
        length--;
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == length && memcmp(words[i], plain, length) == 0)
            return true;
    return false;
}

static int plainness(const char *name)
{
    static const char *const best[] = {"collision", "collider", "collide", "collisionmap"};
    static const char *const good[] = {"wall", "solid", "obstacle"};
    return is_one_of(name, best, COUNT_OF(best)) ? 2 : is_one_of(name, good, COUNT_OF(good));
}

static bool pick_by_name(importer *in, chooser *from)
{
    if (from->any_name_fits)
        return add_pick(in, from, (import_choice){IMPORT_WALLS, ""});
    const char *name = NULL;
    int max = 0;
    bool tied = false;
    for (size_t i = 0; i < from->layers.count; i++) {
        const char *candidate = from->layers.items[i].name;
        int rank = plainness(candidate);
        if (rank > max) {
            name = candidate;
            max = rank;
            tied = false;
        } else if (name && rank == max && strcmp(name, candidate) != 0) {
            tied = true;
        }
    }
    if (name && !tied) {
        import_note(in, "the walls are the layer \"%s\"; --walls LAYER chooses another", name);
        return add_pick(in, from, (import_choice){IMPORT_WALLS, name});
    }
    offer_layers(in, from);
    return import_fail(in,
                       "%s named for collision. Choose with --walls LAYER, --one-way LAYER or "
                       "--sensors LAYER from:",
                       tied ? "several layers are" : "no layer is");
}

/* ---- Values ---- */

static bool is_named(const wanted_value *wanted, const char *name)
{
    return name && strcasecmp(wanted->text, name) == 0;
}

static bool pick_lists(pick *wanted, value candidate)
{
    bool listed = false;
    for (size_t i = 0; i < wanted->values.count; i++) {
        wanted_value *one = &wanted->values.items[i];
        bool same = (one->is_number && candidate.has_number && one->number == candidate.number) ||
                    is_named(one, candidate.name) || is_named(one, candidate.other_name);
        for (size_t j = 0; !same && j < json_array_size(candidate.more_names); j++)
            same = is_named(one, json_string_value(json_array_get(candidate.more_names, j)));
        one->met |= same;
        listed |= same;
    }
    return listed;
}

static void remember_name(importer *in, chooser *from, const char *name)
{
    if (name && *name && json_object_set_new_nocheck(from->names, name, json_true()) != 0)
        import_out_of_memory(in);
}

void selection_knows(importer *in, const selection *chosen, value defined)
{
    if (!chosen->has_values)
        return;
    pick_lists(chosen->pick, defined);
    remember_name(in, chosen->chooser, defined.name);
    remember_name(in, chosen->chooser, defined.other_name);
}

static bool is_passable(const char *name)
{
    static const char *const words[] = {"ladder", "water", "rope", "vine", "air", "empty"};
    return name && is_one_of(name, words, COUNT_OF(words));
}

bool selection_takes(importer *in, const selection *chosen, value candidate)
{
    selection_knows(in, chosen, candidate);
    if (chosen->has_values)
        return pick_lists(chosen->pick, candidate);

    /* A bare layer takes what no other option names. */
    chooser *from = chosen->chooser;
    for (size_t i = 0; i < from->picks.count; i++)
        if (covers(from, &from->picks.items[i], chosen->layer) &&
            pick_lists(&from->picks.items[i], candidate))
            return false;
    if (chosen->role != IMPORT_WALLS || !candidate.has_number || !is_passable(candidate.name))
        return true;
    import_note(in,
                "\"%s\" is left out of the walls; --sensors '%s:%s' reports it, and --walls "
                "'%s:%s' makes it block",
                candidate.name, chosen->layer->name, candidate.name, chosen->layer->name,
                candidate.name);
    return false;
}

/* A number that a level does not use is ordinary. An unknown name is a slip. */
static bool check_values(importer *in, const chooser *from, const pick *wanted)
{
    for (size_t i = 0; i < wanted->values.count; i++) {
        const wanted_value *one = &wanted->values.items[i];
        if (one->met || one->is_number)
            continue;
        for (void *at = json_object_iter(from->names); at;
             at = json_object_iter_next(from->names, at))
            import_offer(in, "%s", json_object_iter_key(at));
        return import_fail(in, "layer \"%.100s\" has no value or class named \"%.100s\". %s",
                           wanted->name, one->text,
                           json_object_size(from->names) ? "It has:" : "Choose by number");
    }
    return true;
}

bool chooser_run(importer *in, chooser *from,
                 bool (*read)(importer *in, const selection *chosen, void *format), void *format)
{
    from->names = json_object();
    if (!from->names)
        return import_out_of_memory(in);
    if (from->layers.count == 0)
        return import_fail(in, "it has no layer of tiles or objects");
    if (in->options->choices.count == 0)
        pick_by_name(in, from);
    for (size_t i = 0; i < in->options->choices.count && !in->failed; i++)
        add_pick(in, from, in->options->choices.items[i]);

    const char *outer = in->file;
    for (size_t i = 0; i < from->picks.count && !in->failed; i++) {
        pick *wanted = &from->picks.items[i];
        json_object_clear(from->names);
        in->cells_read = 0; /* several options may share one large layer */
        for (size_t j = 0; j < from->layers.count && !in->failed; j++) {
            const layer *candidate = &from->layers.items[j];
            selection chosen = {from, wanted, candidate, wanted->role, wanted->values.count > 0};
            in->file = candidate->file;
            if (covers(from, wanted, candidate))
                read(in, &chosen, format);
        }
        in->file = outer;
        if (!in->failed)
            check_values(in, from, wanted);
    }
    return !in->failed;
}
