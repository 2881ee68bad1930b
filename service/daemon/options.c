#include "service/daemon/options.h"

#include "proto/codec/read.h"
#include "proto/codec/suggest.h"
#include "service/common/log.h"
#include "service/worlds/service.h"

#include <ctype.h>
#include <math.h>
#include <sched.h>
#include <string.h>

typedef enum option_type { TEXT, TEXTS, SWITCH, WHOLE, NUMBER, BYTES, CHOICE } option_type;

typedef struct option {
    const char *name;
    option_type type;
    size_t offset;
    const char *value;    /* its name in the help */
    const char *fallback; /* the default, spelt as a user would give it */
    const char *help;
    double min, max;
    const char *const *choices;
} option;

#define AT(member) offsetof(options, member)

static const char *const sync_names[] = {"normal", "full", NULL};

static const option table[] = {
    {"data", TEXT, AT(data), "DIR", "collided-data", .help = "the folder of world files"},
    {"listen", TEXT, AT(listen), "ENDPOINT", "tcp://127.0.0.1:7420",
     .help = "where requests arrive: tcp://ADDRESS:PORT or ipc://PATH"},
    {"publish", TEXT, AT(publish), "ENDPOINT", "tcp://127.0.0.1:7421",
     .help = "where subscribers connect"},
    {"file", TEXTS, AT(files), "PATH",
     .help = "serve this world file, or a folder of them, read-only; may be repeated for files"},
    {"sync", CHOICE, AT(sync_full), "MODE", "normal", .choices = sync_names,
     .help =
         "normal: power loss costs at most a second; full: nothing, but ticks wait for the disk"},
    {"threads", WHOLE, AT(threads), "N", .min = 1, .max = 256,
     .help = "threads that make ticks (default: one a core, from 2 to 16)"},
    {"readers", WHOLE, AT(readers), "N", "2", .min = 1, .max = 64,
     .help = "threads that read history"},
    {"max-worlds", WHOLE, AT(max_worlds), "N", "1024", .min = 1, .max = 65536,
     .help = "the most worlds loaded at once, if descriptors allow"},
    {"idle-seconds", NUMBER, AT(idle_seconds), "S", "300", .min = 0.01, .max = 1e9,
     .help = "unload a world that has had no open, step or submit for this long"},
    {"rewind-seconds", NUMBER, AT(rewind_seconds), "S", "1", .min = 0, .max = 60,
     .help = "how far back queries are answered from memory and not from the log"},
    {"sql-seconds", NUMBER, AT(sql_seconds), "S", "2", .min = 0.001, .max = 1e6,
     .help = "how long one page of SQL may take, and hold a reader thread"},
    {"keep-days", NUMBER, AT(keep_days), "N", .min = 1e-6, .max = 1e6,
     .help = "delete worlds that have had no tick for this many days"},
    {"max-data-bytes", BYTES, AT(max_data_bytes), "N", .min = 1,
     .help = "delete the oldest finished worlds while all take more than this, such as 20G"},
    {"min-free-bytes", BYTES, AT(min_free_bytes), "N",
     .help = "refuse new worlds with less free (default: a tenth of the disk, at most 1G)"},
    {"group", TEXT, AT(group), "NAME",
     .help = "admit this group's members, and let them read the world files"},
    {"secret-key", TEXT, AT(secret_key), "FILE",
     .help = "encrypt both sockets with this key from `collidectl keygen`; needs --allow"},
    {"allow", TEXT, AT(allow), "FILE",
     .help = "the clients' public keys, one a line, each followed by read-only or read-write"},
    {"insecure", SWITCH, AT(insecure),
     .help = "admit whoever can connect over TCP, and bind beyond loopback with no keys"},
    {"http", TEXT, AT(http), "ADDRESS:PORT", .help = "serve /healthz and /metrics"},
    {"http-public", SWITCH, AT(http_public),
     .help = "let --http bind beyond loopback, and name worlds"},
    {"log-level", CHOICE, AT(log_level), "LEVEL", "info", .choices = log_level_names,
     .help = "error, warn, info or debug"},
    {"exit-with-stdin", SWITCH, AT(exit_with_stdin),
     .help = "stop cleanly when standard input closes"},
    {"help", SWITCH, AT(help), .help = "show this and exit"},
    {"version", SWITCH, AT(version), .help = "show the version and exit"},
};

void options_print_help(FILE *out)
{
    fputs("Usage: collided [OPTION]...\n"
          "Resolve 2D collisions for game servers over ZeroMQ, and log every tick to SQLite.\n"
          "\nOptions:\n",
          out);
    for (const option *row = table; row < table + COUNT_OF(table); row++) {
        char flag[40];
        snprintf(flag, sizeof flag, "--%s %s", row->name, row->value ? row->value : "");
        fprintf(out, "  %-22s %s", flag, row->help);
        if (row->fallback)
            fprintf(out, " (default: %s)", row->fallback);
        fputc('\n', out);
    }
    fputs("\nEach option is also a variable: --max-worlds is COLLIDED_MAX_WORLDS, and a switch is 1"
          "\nor 0. A flag wins over its variable.\n",
          out);
}

static collide_status set_switch(bool *out, const char *text, collide_error *error)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *out = i % 2;
            return COLLIDE_OK;
        }
    }
    return refuse(error, COLLIDE_INVALID, "must be 1 or 0, got \"%s\"", text);
}

/* A number, and perhaps K, M, G or T for powers of 1,024, which may go on as in "Gi" and "GiB". */
static collide_status set_bytes(uint64_t *out, double min, const char *text, collide_error *error)
{
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = end != text && *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end += strcmp(end + 1, "iB") == 0 ? 3 : end[1] == 'i' ? 2 : 1;
    }
    if (end == text || *end != '\0' || !(bytes >= min && bytes < 0x1p62))
        return refuse(error, COLLIDE_INVALID,
                      "must be a size%s, such as 500000, 512M or 20G, got \"%s\"",
                      min > 0 ? " above 0" : "", text);
    *out = (uint64_t)bytes;
    return COLLIDE_OK;
}

/* The text goes through the protocol's readers, so that a mistake is worded as in a request. */
static collide_status set(options *out, const option *row, const char *text, collide_error *error)
{
    void *member = (char *)out + row->offset;
    wire_value value = {MSGPACK_OBJECT_STR, .via.str = {(uint32_t)strlen(text), text}};
    char *end;
    double number = strtod(text, &end);
    if (end != text && *end == '\0')
        value = (wire_value){MSGPACK_OBJECT_FLOAT64, .via.f64 = number};
    if (*text == '\0')
        return refuse(error, COLLIDE_INVALID, "must have a value");

    uint64_t whole = 0;
    switch (row->type) {
    case TEXT:
        *(const char **)member = text;
        return COLLIDE_OK;
    case TEXTS:
        return array_push((option_list *)member, text) ? COLLIDE_OK : out_of_memory(error);
    case SWITCH:
        return set_switch(member, text, error);
    case WHOLE:
        TRY(wire_read_uint(&value, (uint64_t)row->min, (uint64_t)row->max, &whole, error));
        *(unsigned *)member = (unsigned)whole;
        return COLLIDE_OK;
    case NUMBER:
        return wire_read_number(&value, row->min, row->max, member, error);
    case BYTES:
        return set_bytes(member, row->min, text, error);
    case CHOICE:
        return wire_read_choice(&value, row->choices, member, error);
    }
    return COLLIDE_OK;
}

/* Reads the flag at argv[*at], and steps over its value if that is the next argument. */
static collide_status read_flag(options *out, char **argv, int *at, bool *given,
                                collide_error *error)
{
    const char *argument = strcmp(argv[*at], "-h") == 0 ? "--help" : argv[*at];
    const char *name = argument + strspn(argument, "-");
    size_t length = strcspn(name, "=");
    suggestion best = {.typed = name, .size = length};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const option *row = &table[i];
        suggestion_offer(&best, row->name);
        if (name != argument + 2 || strlen(row->name) != length ||
            memcmp(row->name, name, length) != 0)
            continue;

        const char *text = name[length] ? name + length + 1 : NULL;
        if (!text)
            text = row->type == SWITCH ? "1" : argv[*at + 1] ? argv[++*at] : "";
        char flag[32];
        snprintf(flag, sizeof flag, "--%s", row->name);
        given[i] = true;
        return wire_in_field(set(out, row, text, error), flag, error);
    }
    return refuse(error, COLLIDE_INVALID, "unknown option %s; did you mean --%s?", argument,
                  best.nearest);
}

static collide_status read_variable(options *out, const option *row, collide_error *error)
{
    char name[40];
    snprintf(name, sizeof name, "COLLIDED_%s", row->name);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    bool is_command = row->offset == AT(help) || row->offset == AT(version);
    const char *text = is_command ? NULL : getenv(name);
    if (!text || *text == '\0')
        text = row->fallback;
    return text ? wire_in_field(set(out, row, text, error), name, error) : COLLIDE_OK;
}

/* Two at least, so that one heavy world cannot hold the only one. */
static unsigned default_threads(void)
{
    cpu_set_t usable;
    int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    return cores < 2 ? 2 : cores > 16 ? 16 : (unsigned)cores;
}

collide_status options_read(options *out, int argc, char **argv, collide_error *error)
{
    bool given[COUNT_OF(table)] = {0};
    *out = (options){.threads = default_threads(), .min_free_bytes = MIN_FREE_BY_DISK_SIZE};
    for (int at = 1; at < argc; at++)
        TRY(read_flag(out, argv, &at, given, error));
    if (out->help || out->version)
        return COLLIDE_OK;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (!given[i])
            TRY(read_variable(out, &table[i], error));
    if (out->files.count > 0) { /* the variables may be meant for the daemon that writes */
        out->keep_days = 0;
        out->max_data_bytes = 0;
    }
    if (!out->secret_key != !out->allow)
        return refuse(error, COLLIDE_INVALID,
                      "--secret-key and --allow go together: the first encrypts, and the second "
                      "says who may connect");
    return COLLIDE_OK;
}

void options_free(options *given)
{
    array_free(&given->files);
}
