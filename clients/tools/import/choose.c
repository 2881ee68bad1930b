#include "clients/tools/import/choose.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_LAYERS 65536

/* One option, such as --walls Ground:3-6. */
struct pick {
    import_role role;
    char *name; /* the values point into it. NULL if it takes only marked layers */
    bool takes_marked;
    wanted_values values;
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
        wanted_free(&from->picks.items[i].values);
    }
    array_free(&from->layers);
    array_free(&from->levels);
    array_free(&from->picks);
    json_decref(from->names);
}

/* ---- Layers ---- */

static mark layer_mark(const layer *candidate)
{
    const char *name;
    return properties_mark(candidate->marks, &name);
}

/* The name may be any run of whole parts of the path, so a group's name covers its layers. */
static bool covers(const chooser *from, const pick *wanted, const layer *candidate)
{
    if (wanted->takes_marked && layer_mark(candidate) != UNMARKED)
        return layer_mark(candidate) != MARKED_OPEN;
    if (!wanted->name)
        return false;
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

static pick *new_pick(importer *in, chooser *from, import_role role, const char *name)
{
    pick made = {.role = role, .name = name ? strdup(name) : NULL, .compare = strncmp};
    if ((made.name || !name) && array_push(&from->picks, made))
        return &from->picks.items[from->picks.count - 1];
    free(made.name);
    import_out_of_memory(in);
    return NULL;
}

static bool add_pick(importer *in, chooser *from, import_choice choice)
{
    pick *wanted = new_pick(in, from, choice.role, choice.layer);
    if (!wanted)
        return false;
    /* A layer's name and a property's may both hold a colon, so the longest layer's name wins. */
    char *cut = NULL;
    bool found = !from->any_name_fits && find_layer(from, wanted);
    for (char *colon; !found && (colon = strrchr(wanted->name, ':')); cut = colon) {
        if (cut)
            *cut = ':';
        *colon = '\0';
        found = find_layer(from, wanted);
    }
    if (found || from->any_name_fits)
        return !cut || wanted_read(in, wanted->name, cut + 1, &wanted->values);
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

/* The name that is plainest of all, if a layer with no mark has it. `tied` says that another name
 * is as plain. */
static const char *find_plainest(const chooser *from, bool *tied)
{
    const char *name = NULL, *unmarked = NULL;
    int max = 0;
    for (size_t i = 0; i < from->layers.count; i++) {
        const layer *candidate = &from->layers.items[i];
        int rank = layer_mark(candidate) == MARKED_OPEN ? 0 : plainness(candidate->name);
        if (rank > max) {
            name = candidate->name;
            unmarked = NULL;
            max = rank;
            *tied = false;
        }
        if (name && rank == max) {
            *tied |= strcmp(name, candidate->name) != 0;
            unmarked = layer_mark(candidate) == UNMARKED ? candidate->name : unmarked;
        }
    }
    *tied &= unmarked != NULL;
    return unmarked;
}

static bool pick_by_default(importer *in, chooser *from)
{
    if (from->any_name_fits)
        return add_pick(in, from, (import_choice){IMPORT_WALLS, ""});
    bool tied = false, any_marked = false;
    const char *name = find_plainest(from, &tied);
    if (name)
        import_note(in, "the walls are the layer \"%s\"; --walls LAYER chooses another", name);
    for (size_t i = 0; i < from->layers.count; i++) {
        const layer *candidate = &from->layers.items[i];
        if (layer_mark(candidate) == UNMARKED || layer_mark(candidate) == MARKED_OPEN)
            continue;
        import_note(in, "the layer \"%s\" is marked as solid, so it makes walls", candidate->path);
        any_marked = true;
    }
    if (tied || (!name && !any_marked)) {
        offer_layers(in, from);
        return import_fail(in,
                           "%s named for collision. Choose with --walls LAYER, --one-way LAYER or "
                           "--sensors LAYER from:",
                           tied ? "several layers are" : "no layer is");
    }
    pick *wanted = new_pick(in, from, IMPORT_WALLS, name);
    if (wanted)
        wanted->takes_marked = true;
    return !in->failed;
}

/* ---- Values ---- */

static void remember_name(importer *in, chooser *from, const char *name)
{
    if (name && *name && json_object_set_new_nocheck(from->names, name, json_true()) != 0)
        import_out_of_memory(in);
}

void selection_knows(importer *in, const selection *chosen, value defined)
{
    if (!chosen->has_values)
        return;
    wanted_match(&chosen->pick->values, &defined, chosen->layer->properties);
    remember_name(in, chosen->chooser, defined.name);
    remember_name(in, chosen->chooser, defined.other_name);
    for (size_t i = 0; i < json_array_size(defined.more_names); i++)
        remember_name(in, chosen->chooser,
                      json_string_value(json_array_get(defined.more_names, i)));
}

static bool is_passable(const char *name)
{
    static const char *const words[] = {"ladder", "water", "rope", "vine", "air", "empty"};
    return name && is_one_of(name, words, COUNT_OF(words));
}

mark value_mark(const value *candidate, const char **name)
{
    for (size_t i = 0; i < COUNT_OF(candidate->properties); i++) {
        mark found = properties_mark(candidate->properties[i], name);
        if (found != UNMARKED)
            return found;
    }
    for (size_t i = 0; i < json_array_size(candidate->more_names); i++)
        if (is_solid_tag(*name = json_string_value(json_array_get(candidate->more_names, i))))
            return MARKED_SOLID;
    return UNMARKED;
}

/* A layer with no values yields to any option that names the value. A wall also yields to a
 * one-way wall, which it would otherwise make useless. */
static bool yields(const selection *chosen, const value *candidate)
{
    chooser *from = chosen->chooser;
    for (size_t i = 0; i < from->picks.count; i++) {
        pick *other = &from->picks.items[i];
        bool outranks = chosen->role == IMPORT_WALLS && other->role == IMPORT_ONE_WAY;
        if ((chosen->has_values && !outranks) || !covers(from, other, chosen->layer))
            continue;
        if (other->values.count > 0
                ? wanted_match(&other->values, candidate, chosen->layer->properties)
                : outranks && !chosen->has_values)
            return true;
    }
    return false;
}

/* Whether the option names the layer, and not a group that holds it. */
static bool is_named_outright(const selection *chosen)
{
    const pick *wanted = chosen->pick;
    size_t length = wanted->name ? strlen(wanted->name) : 0, whole = strlen(chosen->layer->path);
    return !wanted->takes_marked && length >= strlen(chosen->layer->name) && length <= whole &&
           wanted->compare(chosen->layer->path + whole - length, wanted->name, length) == 0;
}

/* Whether something blocks that no option chose by value. */
static bool blocks(importer *in, const selection *chosen, const value *candidate)
{
    const char *layer_name = chosen->layer->name, *name;
    mark found = value_mark(candidate, &name);
    if (found == UNMARKED) {
        found = properties_mark(chosen->layer->marks, &name);
        found = found != MARKED_SOLID && is_named_outright(chosen) ? UNMARKED : found;
    }
    if (found == MARKED_BOTH)
        return import_fail(in,
                           "in layer \"%.100s\", %s is true where another such mark is false. "
                           "Choose by the one that counts, such as --walls '%.100s:%s=true'",
                           layer_name, name, layer_name, name);
    if (found == MARKED_OPEN) {
        import_note(in, "in \"%s\", what has %s=false is left open", layer_name, name);
        return false;
    }
    if (found == MARKED_SOLID || chosen->role != IMPORT_WALLS || !candidate->has_number ||
        !is_passable(candidate->name))
        return true;
    import_note(in,
                "\"%s\" is left out of the walls; --sensors '%s:%s' reports it, and --walls "
                "'%s:%s' makes it block",
                candidate->name, layer_name, candidate->name, layer_name, candidate->name);
    return false;
}

static void note_one_way(importer *in, const selection *chosen, const value *candidate)
{
    const char *name = properties_one_way(chosen->layer->properties);
    for (size_t i = 0; !name && i < COUNT_OF(candidate->properties); i++)
        name = properties_one_way(candidate->properties[i]);
    if (name)
        import_note(in,
                    "what has %s=true blocks from every side; --one-way '%s:%s=true' changes that",
                    name, chosen->layer->name, name);
}

bool selection_takes(importer *in, const selection *chosen, value candidate)
{
    selection_knows(in, chosen, candidate);
    if (yields(chosen, &candidate))
        return false;
    bool taken = chosen->has_values
                     ? wanted_match(&chosen->pick->values, &candidate, chosen->layer->properties)
                     : chosen->role == IMPORT_SENSORS || blocks(in, chosen, &candidate);
    if (taken && chosen->role == IMPORT_WALLS)
        note_one_way(in, chosen, &candidate);
    return taken;
}

static bool says_it_is_solid(const layer *candidate)
{
    static const char *const words[] = {"solid"};
    return layer_mark(candidate) == MARKED_SOLID || plainness(candidate->name) == 2 ||
           is_one_of(candidate->name, words, COUNT_OF(words));
}

bool selection_fills_plain_tiles(importer *in, const selection *chosen, tile_survey survey)
{
    import_plain_tiles given = in->options->plain_tiles;
    if (!survey.has_plain || chosen->has_values || given == IMPORT_PLAIN_SOLID)
        return true;
    if (given == IMPORT_PLAIN_EMPTY) {
        if (!survey.has_solid)
            import_warn(in,
                        "layer \"%.100s\" has only plain tiles, so --plain-tiles empty leaves "
                        "nothing of it",
                        chosen->layer->name);
        return false;
    }
    if (!survey.marking_tileset || !survey.has_solid || chosen->role == IMPORT_SENSORS ||
        says_it_is_solid(chosen->layer))
        return true;
    return import_fail(
        in,
        "layer \"%.60s\" has tiles that tileset \"%.60s\" marks as solid, and others, "
        "such as %" PRId64 ", with no shape or mark. Say what those are with "
        "--plain-tiles solid or --plain-tiles empty",
        chosen->layer->name, survey.marking_tileset, survey.example);
}

/* ---- Reading what was chosen ---- */

static bool check_values(importer *in, const chooser *from, const pick *wanted)
{
    const wanted_value *unmet = wanted_unmet(&wanted->values);
    if (!unmet)
        return true;
    for (void *at = json_object_iter(from->names); at; at = json_object_iter_next(from->names, at))
        import_offer(in, "%s", json_object_iter_key(at));
    properties_offer(in);
    return import_fail(
        in, "layer \"%.100s\" has no value, class or property \"%.100s\". %s", wanted->name,
        unmet->text, json_array_size(in->result->choices) ? "The level has:" : "Choose by number");
}

static void check_levels(importer *in, const chooser *from, const pick *wanted)
{
    const layer *layers = from->layers.items;
    for (size_t i = 0, next = 0; i < from->levels.count; i++) {
        bool has_layer = false;
        for (; next < from->layers.count && layers[next].level == from->levels.items[i]; next++)
            has_layer |= covers(from, wanted, &layers[next]);
        if (!has_layer)
            import_warn(in, "level \"%.100s\" has no layer named \"%.100s\"", from->levels.items[i],
                        wanted->name ? wanted->name : "");
    }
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
        pick_by_default(in, from);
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
        if (!in->failed && check_values(in, from, wanted))
            check_levels(in, from, wanted);
    }
    return !in->failed;
}
