/* A moment is a tick, a time of day, a date or a day's name with or without a time, or a span
 * followed by "ago". */
#include "clients/tools/ctl/session.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>
#include <time.h>

#define SECONDS_A_DAY 86400
/* "--to 14:10" should mean the day of a match that ended at 14:05. */
#define GRACE_S 3600

typedef struct recorded {
    uint64_t first, last;
} recorded;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double unit_seconds(const char *word, size_t length)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"seconds", 1},
                 {"secs", 1},
                 {"minutes", 60},
                 {"mins", 60},
                 {"ms", 0.001},
                 {"hours", 3600},
                 {"hrs", 3600},
                 {"days", SECONDS_A_DAY},
                 {"weeks", 7 * SECONDS_A_DAY}};
    for (size_t i = 0; length && i < COUNT_OF(units); i++)
        if (strncasecmp(word, units[i].name, length) == 0)
            return units[i].seconds;
    return 0;
}

/* "5m ago", "1h30m ago", "2 minutes ago" */
static bool parse_ago(const char *text, double *time_s)
{
    double span_s = 0;
    if (!isdigit((unsigned char)*text))
        return false;
    while (isdigit((unsigned char)*text)) {
        char *end;
        double count = strtod(text, &end);
        const char *word = end + strspn(end, " ");
        size_t length = 0;
        while (isalpha((unsigned char)word[length]))
            length++;
        if (unit_seconds(word, length) == 0)
            return false;
        span_s += count * unit_seconds(word, length);
        text = word + length + strspn(word + length, " ");
    }
    *time_s = now_s() - span_s;
    return strcasecmp(text, "ago") == 0;
}

typedef struct clock_time {
    struct tm parts;
    double fraction_s;
    bool has_date, has_zone, names_weekday;
} clock_time;

static bool skip_word(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

/* "today", "yesterday", "tuesday", which may be today, or "last tuesday", which may not. Returns
 * what follows, or NULL. */
static const char *parse_day(const char *text, clock_time *named)
{
    time_t now = time(NULL);
    struct tm day, weekday = {0};
    localtime_r(&now, &day);
    if (skip_word(&text, "yesterday")) {
        day.tm_mday--;
    } else if (!skip_word(&text, "today")) {
        int least = skip_word(&text, "last ");
        if (!(text = strptime(text, "%a", &weekday)))
            return NULL;
        day.tm_mday -= (day.tm_wday - weekday.tm_wday - least + 7) % 7 + least;
        named->names_weekday = least == 0;
    }
    timegm(&day); /* only to carry into the month and the year */
    named->parts =
        (struct tm){.tm_year = day.tm_year, .tm_mon = day.tm_mon, .tm_mday = day.tm_mday};
    return text;
}

/* "14:03", "14:03:22.5", "2026-03-01 14:03", "2026-03-01T14:03:22Z" */
static bool parse_clock(const char *text, clock_time *time)
{
    *time = (clock_time){0};
    const char *rest = strptime(text, "%Y-%m-%d", &time->parts);
    rest = rest ? rest : parse_day(text, time);
    time->has_date = rest != NULL;
    if (rest && !*rest)
        return true;
    rest = strptime(rest ? rest + (*rest == 'T') : text, " %H:%M", &time->parts);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &time->parts);
    if (rest && *rest == '.') {
        rest++;
        for (double place = 0.1; isdigit((unsigned char)*rest); rest++) {
            time->fraction_s += (*rest - '0') * place;
            place /= 10;
        }
    }
    time->has_zone = rest && *rest;
    if (time->has_zone)
        rest = strptime(rest, " %z", &time->parts);
    return rest && !*rest;
}

/* NaN for a day that its month does not have. */
static double seconds_of(const clock_time *time)
{
    struct tm parts = time->parts;
    long zone_s = parts.tm_gmtoff;
    parts.tm_isdst = -1;
    time_t whole = time->has_zone ? timegm(&parts) - zone_s : mktime(&parts);
    if (time->has_date && parts.tm_mday != time->parts.tm_mday)
        return NAN;
    return (double)whole + time->fraction_s;
}

/* The last time that the clock read so, up to `limit`. */
static double place_on_a_day(clock_time *time, time_t limit)
{
    struct tm day;
    localtime_r(&limit, &day);
    time->parts.tm_year = day.tm_year;
    time->parts.tm_mon = day.tm_mon;
    time->parts.tm_mday = day.tm_mday + 1;
    while (seconds_of(time) > (double)limit)
        time->parts.tm_mday--;
    return seconds_of(time);
}

/* Up to shortly after the latest tick. */
static bool place_in_the_match(ctl *c, clock_time *time, double *time_s)
{
    json_t *latest =
        ctl_call(c, ctl_with_whole(c, ctl_request(c, "resolve"), "time_ms", INT64_C(1) << 52));
    if (!latest)
        return false;
    *time_s = place_on_a_day(time, (time_t)(whole_at(latest, "time_ms") / 1000) + GRACE_S);
    json_decref(latest);
    return true;
}

static uint64_t milliseconds(double time_s)
{
    return time_s < 1 ? 1 : (uint64_t)llround(time_s * 1000);
}

bool ctl_time(ctl *c, const char *option, uint64_t after_ms, uint64_t *time_ms)
{
    const char *text = ctl_value(c, option);
    double time_s = now_s();
    clock_time clock;
    if (!text)
        return true;
    if (strcasecmp(text, "now") != 0 && !parse_ago(text, &time_s)) {
        bool readable = parse_clock(text, &clock);
        time_s = !readable        ? NAN
                 : clock.has_date ? seconds_of(&clock)
                                  : place_on_a_day(&clock, time(NULL));
        if (!isnan(time_s) && milliseconds(time_s) < after_ms &&
            (clock.names_weekday || !clock.has_date)) {
            clock.parts.tm_mday += clock.has_date ? 7 : 1;
            clock.has_date = false; /* so that the day may run into the next month */
            time_s = seconds_of(&clock);
        }
    }
    if (isnan(time_s))
        return ctl_misuse(c,
                          "--%s takes a time such as tuesday, 'yesterday 14:00', 2026-03-01 or "
                          "'2h ago', not '%s'",
                          option, text);
    *time_ms = milliseconds(time_s);
    return true;
}

static bool read_time(ctl *c, const char *option, const char *text, uint64_t *time_ms)
{
    double time_s = NAN;
    clock_time time;
    if (!parse_ago(text, &time_s)) {
        time_s = NAN;
        bool readable = parse_clock(text, &time);
        if (readable && time.has_date)
            time_s = seconds_of(&time);
        else if (readable && !place_in_the_match(c, &time, &time_s))
            return false;
    }
    if (isnan(time_s))
        return ctl_misuse(c,
                          "--%s takes a tick, a time such as 14:03:22 or '2026-03-01 14:03', or "
                          "'5m ago', not '%s'",
                          option, text);
    *time_ms = milliseconds(time_s);
    return true;
}

static bool read_recorded(ctl *c, recorded *log)
{
    json_t *answer = ctl_call(c, ctl_request(c, "resolve"));
    *log = (recorded){whole_at(answer, "first_tick"), whole_at(answer, "last_tick")};
    json_decref(answer);
    return answer != NULL;
}

/* A range starts with the first tick at or after its time; any other moment is the last tick at
 * or before. */
static bool tick_at_time(ctl *c, uint64_t time_ms, bool starts_range, uint64_t *tick)
{
    json_t *request =
        ctl_with_whole(c, ctl_request(c, "resolve"), "time_ms", time_ms - starts_range);
    if (!request || !ctl_client(c)) {
        json_decref(request);
        return false;
    }
    collide_error error;
    json_t *answer = ctl_try(c, request, &error);
    *tick = whole_at(answer, "tick") + starts_range;
    json_decref(answer);
    if (answer)
        return true;
    recorded log;
    if (!starts_range || error.code != COLLIDE_NOT_RECORDED)
        return ctl_refused(c, &error);
    if (!read_recorded(c, &log))
        return false;
    *tick = log.first ? log.first : 1;
    return true;
}

bool ctl_moment(ctl *c, const char *option, uint64_t *tick)
{
    const char *text = ctl_value(c, option);
    uint64_t number = 0;
    if (!text)
        return true;
    if (parse_whole(text, &number) && number <= INT64_MAX) {
        *tick = number;
        return true;
    }
    bool first = strcasecmp(text, "first") == 0;
    if (first || strcasecmp(text, "last") == 0 || strcasecmp(text, "now") == 0) {
        recorded log;
        if (!read_recorded(c, &log))
            return false;
        *tick = !first ? log.last : log.first ? log.first : 1;
        return true;
    }
    return read_time(c, option, text, &number) &&
           tick_at_time(c, number, strcmp(option, "from") == 0, tick);
}

json_t *with_moment(ctl *c, json_t *request, const char *option)
{
    uint64_t tick = 0;
    if (request && ctl_moment(c, option, &tick))
        return ctl_switch(c, option) ? ctl_with_whole(c, request, option, tick) : request;
    json_decref(request);
    return NULL;
}

bool ctl_range(ctl *c, uint64_t *from, uint64_t *to)
{
    const uint64_t unset = UINT64_MAX;
    recorded log;
    *from = *to = unset;
    if (!ctl_moment(c, "from", from) || !ctl_moment(c, "to", to) || !read_recorded(c, &log))
        return false;
    if (*from != unset && *to < *from)
        return ctl_misuse(c, "--from is tick %" PRIu64 ", which is after --to, tick %" PRIu64,
                          *from, *to);
    /* A time after the last tick is an empty range, but a tick that is not there is a mistake. */
    uint64_t number;
    bool numbered = *from != unset && parse_whole(ctl_value(c, "from"), &number);
    uint64_t missing = numbered && (*from < log.first || *from > log.last) ? *from
                       : *to < log.first                                   ? *to
                                                                           : unset;
    if (missing != unset)
        return ctl_fail(c, "tick %" PRIu64 " is not recorded; %s has ticks %" PRIu64 " to %" PRIu64,
                        missing, c->world, log.first, log.last);
    *from = *from == unset ? log.first : *from;
    *from += *from == 0;
    *to = *to > log.last ? log.last : *to;
    return true;
}

json_t *ctl_ticks_request(ctl *c, const char *op, uint64_t from, uint64_t to)
{
    return ctl_with_whole(c, ctl_with_whole(c, ctl_request(c, op), "from", from), "to", to);
}

json_t *ctl_range_request(ctl *c, const char *op, bool *empty)
{
    uint64_t from, to;
    *empty = false;
    if (!ctl_range(c, &from, &to))
        return NULL;
    *empty = to < from;
    return ctl_ticks_request(c, op, from, to);
}
