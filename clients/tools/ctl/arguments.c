/* The command line. Options may stand anywhere, before the command too. */
#include "clients/tools/ctl/commands.h"
#include "clients/tools/ctl/session.h"
#include "proto/codec/suggest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

const option_group option_groups[] = {
    {CTL_WORLD,
     (const ctl_option[]){
         {"world", "NAME", "The world: $COLLIDE_WORLD, or else the daemon's only one"}, {0}}},
    {CTL_FILE,
     (const ctl_option[]){{"file", "FILE", "Read this world file; no daemon need be running"},
                          {0}}},
    {CTL_RANGE, (const ctl_option[]){{"from", "MOMENT", "The first tick; by default the oldest"},
                                     {"to", "MOMENT", "The last tick; by default the latest"},
                                     {0}}},
    {CTL_MATCHES,
     (const ctl_option[]){
         {"since", "TIME", "Matches that ran at or after this time, such as tuesday or '2h ago'"},
         {"until", "TIME", "Matches that began by this time; a day means its start"},
         {"label", "NAME=VALUE",
          "Matches with this label, or with NAME~=WORD one that holds a word"},
         {"finished", NULL, "Matches that are finished"},
         {"last", "N", "Of those, the N that began last"},
         {"folder", "DIR", "Read this folder of world files; no daemon need be running"},
         {"archive", "PLACE", "Read this archive, which is a folder or an rclone remote"},
         {0}}},
    {CTL_TABLE, (const ctl_option[]){{"json", NULL, "Print JSON, one value a line"},
                                     {"csv", NULL, "Print CSV"},
                                     {0}}},
    {CTL_DAEMON,
     (const ctl_option[]){
         {"endpoint", "ENDPOINT", "The daemon: $COLLIDE_ENDPOINT, or else tcp://127.0.0.1:7420"},
         {"server-key", "FILE", "The daemon's public key, for CURVE: $COLLIDE_SERVER_KEY"},
         {"key", "FILE", "Your secret key, for CURVE: $COLLIDE_KEY"},
         {"timeout", "SECONDS", "How long to wait for each reply (30)"},
         {0}}},
    {0},
};

static const ctl_option universal_options[] = {{"help", NULL, NULL}, {"version", NULL, NULL}, {0}};

static const ctl_option *option_at(const ctl_option *options, size_t *index)
{
    for (; options && options->name; options++)
        if ((*index)-- == 0)
            return options;
    return NULL;
}

const ctl_option *command_option(const ctl_command *command, size_t index)
{
    const ctl_option *option = option_at(command->options, &index);
    for (const option_group *group = option_groups; !option && group->options; group++)
        if (command->traits & group->trait)
            option = option_at(group->options, &index);
    return option;
}

char option_letter(const ctl_option *option)
{
    static const char *const lettered[] = {"world", "file", "endpoint", "output", "body", "help"};
    for (size_t i = 0; i < COUNT_OF(lettered); i++)
        if (strcmp(option->name, lettered[i]) == 0)
            return option->name[0];
    return 0;
}

static bool names_option(const char *word, const ctl_option *option)
{
    if (word[1] != '-')
        return word[1] == option_letter(option) && !word[2];
    size_t length = strcspn(word + 2, "=");
    return strncmp(word + 2, option->name, length) == 0 && !option->name[length];
}

static const ctl_option *find_option(const ctl_command *command, const char *word)
{
    for (const ctl_option *option = universal_options; option->name; option++)
        if (names_option(word, option))
            return option;
    for (size_t i = 0; command_option(command, i); i++)
        if (names_option(word, command_option(command, i)))
            return command_option(command, i);
    return NULL;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

const ctl_command *find_command(ctl *c, const char *name)
{
    suggestion best = {.typed = name, .size = strlen(name)};
    for (const command_row *row = command_table; row->heading || row->command; row++) {
        if (!row->command)
            continue;
        if (strcmp(row->command->name, name) == 0)
            return row->command;
        suggestion_offer(&best, row->command->name);
    }
    if (best.nearest && best.distance <= 3)
        ctl_misuse(c, "there is no command '%s'; did you mean '%s'?", name, best.nearest);
    else
        ctl_misuse(c, "there is no command '%s'; --help lists them", name);
    return NULL;
}

static bool refuse_option(ctl *c, const ctl_command *command, const char *word)
{
    const char *name = word + strspn(word, "-");
    suggestion best = {.typed = name, .size = strcspn(name, "=")};
    for (size_t i = 0; command_option(command, i); i++)
        suggestion_offer(&best, command_option(command, i)->name);
    if (best.nearest && best.distance <= 2)
        return ctl_misuse(c, "%s takes no %s; did you mean --%s?", command->name, word,
                          best.nearest);
    return ctl_misuse(c, "%s takes no %s; --help lists its options", command->name, word);
}

/* Takes the option at *at, and any words that belong to it. */
static bool take_option(ctl *c, const ctl_command *command, int count, char **words, int *at)
{
    const char *word = words[*at];
    const ctl_option *option = find_option(command, word);
    if (!option)
        return refuse_option(c, command, word);
    const char *value = strchr(word, '=');
    if (value && !option->value)
        return ctl_misuse(c, "--%s takes no value", option->name);
    if (value)
        value++;
    else if (option->value && *at + 1 == count)
        return ctl_misuse(c, "--%s needs its %s", option->name, option->value);
    else
        value = option->value ? words[++*at] : "";

    /* --from 5m ago, with no quotes */
    bool ago = option->value &&
               (strcmp(option->value, "MOMENT") == 0 || strcmp(option->value, "TIME") == 0) &&
               *at + 1 < count && strcmp(words[*at + 1], "ago") == 0;
    *at += ago;
    given_option given = {option, NULL};
    if (asprintf(&given.value, "%s%s", value, ago ? " ago" : "") < 0)
        return ctl_out_of_memory(c);
    if (array_push(&c->options, given))
        return true;
    free(given.value);
    return ctl_out_of_memory(c);
}

void choose_world(ctl *c, const char *text)
{
    size_t length = strlen(text);
    bool like_a_file = length > 3 && strcasecmp(text + length - 3, ".db") == 0;
    if (strchr(text, '/') || like_a_file ||
        (!world_name_is_valid(text, length) && access(text, F_OK) == 0))
        c->file = text;
    else
        c->world = text;
}

static bool check_operands(ctl *c)
{
    const ctl_command *command = c->command;
    size_t min = 0, max = 0;
    const char *usage = command->operands ? command->operands : "";
    for (const char *word = usage; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        min += *word != '[';
        max += memmem(word, length, "...", 3) ? INT16_MAX : 1;
        word += length;
    }
    c->world = ctl_value(c, "world");
    c->file = ctl_value(c, "file");
    if (command->traits & CTL_WORLD && !c->world && c->operands.count == max + 1) {
        if (command->traits & CTL_FILE && !c->file)
            choose_world(c, c->operands.items[0]);
        else
            c->world = c->operands.items[0];
        c->operands.count--;
        memmove(c->operands.items, c->operands.items + 1, max * sizeof *c->operands.items);
    }
    if (c->operands.count < min)
        return ctl_misuse(c, "%s needs %s, as in: collidectl %s", command->name, usage,
                          command->example);
    if (c->operands.count > max)
        return ctl_misuse(c, "%s has too many arguments; an example is: collidectl %s",
                          command->name, command->example);
    if (ctl_switch(c, "json") && ctl_switch(c, "csv"))
        return ctl_misuse(c, "choose one of --json and --csv");
    if (c->file && ctl_value(c, "endpoint"))
        return ctl_misuse(c, "choose one of a file and --endpoint");
    return true;
}

bool parse_arguments(ctl *c, int count, char **words)
{
    static const ctl_command any = {.name = "collidectl", .traits = ~0U};
    int command_at = 0;
    for (; command_at < count && is_option(words[command_at]); command_at++) {
        const ctl_option *option = find_option(&any, words[command_at]);
        if (!option)
            return refuse_option(c, &any, words[command_at]);
        command_at += option->value && !strchr(words[command_at], '=');
    }
    if (command_at < count) {
        c->command = find_command(c, words[command_at]);
        if (!c->command)
            return false;
    }
    bool options_ended = false;
    for (int at = 0; at < count; at++) {
        if (at == command_at)
            continue;
        if (!options_ended && strcmp(words[at], "--") == 0)
            options_ended = true;
        else if (!options_ended && is_option(words[at])) {
            if (!take_option(c, c->command ? c->command : &any, count, words, &at))
                return false;
        } else if (!array_push(&c->operands, words[at]))
            return ctl_out_of_memory(c);
    }
    if (ctl_switch(c, "help") || ctl_switch(c, "version") || count == 0)
        return true;
    return c->command ? check_operands(c) : ctl_misuse(c, "name a command; --help lists them");
}

/* ---- What was given ---- */

const char *ctl_operand(const ctl *c, size_t index)
{
    return index < c->operands.count ? c->operands.items[index] : NULL;
}

const char *ctl_nth_value(const ctl *c, const char *option, size_t index)
{
    for (size_t i = 0; i < c->options.count; i++)
        if (strcmp(c->options.items[i].option->name, option) == 0 && index-- == 0)
            return c->options.items[i].value;
    return NULL;
}

const char *ctl_value(const ctl *c, const char *option)
{
    const char *last = NULL;
    for (size_t i = 0; ctl_nth_value(c, option, i); i++)
        last = ctl_nth_value(c, option, i);
    return last;
}

bool ctl_switch(const ctl *c, const char *option)
{
    return ctl_value(c, option) != NULL;
}

bool parse_whole(const char *text, uint64_t *value)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *value = strtoull(text, NULL, 10);
    return errno == 0;
}

bool ctl_whole(ctl *c, const char *option, uint64_t min, uint64_t max, uint64_t *value)
{
    const char *text = ctl_value(c, option);
    if (text && !(parse_whole(text, value) && *value >= min && *value <= max))
        return ctl_misuse(c, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                          option, min, max, text);
    return true;
}

bool ctl_number(ctl *c, const char *option, double min, double max, double *value)
{
    const char *text = ctl_value(c, option);
    if (!text)
        return true;
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end || !(*value >= min && *value <= max))
        return ctl_misuse(c, "--%s takes a number from %g to %g, not '%s'", option, min, max, text);
    return true;
}
