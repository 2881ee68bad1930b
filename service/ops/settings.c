/* A world's settings, as `open` takes and gives them. */
#include "proto/codec/requests.h"
#include "service/ops/ops.h"

#include <stdio.h>

const wire_field settings_fields[] = {
    {.name = "tick_rate"},  {.name = "precision"},  {.name = "down"},      {.name = "clock"},
    {.name = "keep_ticks"}, {.name = "keep_bytes"}, {.name = "cell_size"}, {0},
};

static const char *const clock_names[] = {"manual", "auto", NULL};

store_settings settings_default(void)
{
    return (store_settings){.tick_rate = 60, .precision = 1024};
}

static collide_status keep_read(const wire_value *value, uint64_t *out, collide_error *error)
{
    if (wire_is_false(value))
        *out = 0;
    else if (wire_read_uint(value, 1, COLLIDE_MAX_ID, out, NULL) != COLLIDE_OK)
        return wire_expected(value, error, "a whole number above 0, or false to keep all");
    return COLLIDE_OK;
}

static collide_status cell_size_read(const wire_value *value, store_settings *settings,
                                     collide_error *error)
{
    int32_t steps = 0;
    if (!wire_is_false(value))
        TRY(length_read(value, settings->precision, &steps, error));
    if (value)
        settings->cell_size = (uint32_t)steps;
    return COLLIDE_OK;
}

collide_status settings_read(const wire_value *fields, store_settings *settings,
                             collide_error *error)
{
    unsigned clock = settings->auto_clock;
    TRY(rule_settings_read(fields, &settings->tick_rate, &settings->precision, &settings->down,
                           error));
    TRY(WIRE_FIELD(error, fields, "clock", wire_read_choice, clock_names, &clock));
    TRY(WIRE_FIELD(error, fields, "keep_ticks", keep_read, &settings->keep_ticks));
    TRY(WIRE_FIELD(error, fields, "keep_bytes", keep_read, &settings->keep_bytes));
    settings->auto_clock = settings->running = clock;
    return WIRE_FIELD(error, fields, "cell_size", cell_size_read, settings);
}

collide_status settings_check_fixed(const store_settings *old, const store_settings *asked,
                                    collide_error *error)
{
    static const char *const downs[] = {"none", "[-1, 0]", "[1, 0]", "[0, -1]", "[0, 1]"};
    char value[32];
    const char *name = "down";
    if (asked->tick_rate != old->tick_rate) {
        name = "tick_rate";
        snprintf(value, sizeof value, "%.15g", old->tick_rate);
    } else if (asked->precision != old->precision) {
        name = "precision";
        snprintf(value, sizeof value, "%u", old->precision);
    } else if (asked->down != old->down) {
        snprintf(value, sizeof value, "%s", downs[old->down % COUNT_OF(downs)]);
    } else {
        return COLLIDE_OK;
    }
    return wire_in_field(
        refuse(error, COLLIDE_CONFLICT,
               "must stay %s, as the world was made; leave it out, or open another world", value),
        name, error);
}

static void keep_write(wire_buffer *out, uint64_t amount)
{
    if (amount > 0)
        wire_put_uint(out, amount);
    else
        wire_put_nil(out);
}

void settings_write(const wire_map *out, const store_settings *settings)
{
    wire_put_number(wire_key(out, "tick_rate"), settings->tick_rate);
    wire_put_uint(wire_key(out, "precision"), settings->precision);
    if (settings->down != COLLIDE_NO_DIRECTION)
        direction_write(wire_key(out, "down"), settings->down);
    else
        wire_put_nil(wire_key(out, "down"));
    wire_put_text(wire_key(out, "clock"), clock_names[settings->auto_clock]);
    keep_write(wire_key(out, "keep_ticks"), settings->keep_ticks);
    keep_write(wire_key(out, "keep_bytes"), settings->keep_bytes);
    if (settings->cell_size > 0)
        wire_put_number(wire_key(out, "cell_size"),
                        (double)settings->cell_size / settings->precision);
    else
        wire_put_nil(wire_key(out, "cell_size"));
}

void info_write(const wire_map *out, const store_info *info)
{
    wire_put_uint(wire_key(out, "tick"), info->tick);
    wire_put_uint(wire_key(out, "first_tick"), info->first_tick);
    wire_put_hash(wire_key(out, "hash"), info->hash);
    if (info->lacks_wal)
        wire_put_bool(wire_key(out, "lacks_wal"), true);
    wire_put_bool(wire_key(out, "finished"), info->finished_ms > 0);
    settings_write(out, &info->settings);
}

void match_write(const wire_map *out, const store_info *info, const store_labels *labels)
{
    info_write(out, info);
    wire_put_uint(wire_key(out, "started_ms"), info->started_ms);
    wire_put_uint(wire_key(out, "last_ms"), info->last_ms);
    if (info->finished_ms > 0)
        wire_put_uint(wire_key(out, "finished_ms"), info->finished_ms);
    labels_write(wire_key(out, "labels"), labels);
}
