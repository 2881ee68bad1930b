/* The names of worlds and topics. */
#ifndef PROTO_CODEC_TOPIC_H
#define PROTO_CODEC_TOPIC_H

#include "proto/codec/report.h"

#define WORLD_NAME_SIZE 65 /* with its NUL */
#define TOPIC_NAME_SIZE 128

/* Replayed ticks are published under this prefix, which no world's name can begin with. */
#define TOPIC_REPLAY_PREFIX "@replay/"
/* Says when a match is opened, finished or dropped. */
#define TOPIC_WORLDS "@worlds/"

bool world_name_is_valid(const char *name, size_t size);
collide_status world_name_read(const wire_value *value, char name[WORLD_NAME_SIZE],
                               collide_error *error);

typedef enum topic_stream {
    TOPIC_CONTACTS,
    TOPIC_CHANGES,
    TOPIC_BODIES,
    TOPIC_GROUND,
    TOPIC_EXACT
} topic_stream;

/* A topic with a filter is plain, and its stream is TOPIC_CONTACTS. */
typedef struct topic {
    char world[WORLD_NAME_SIZE];
    bool replay;
    topic_stream stream;
    bool packed;
    report_filter filter;
} topic;

/* Writes a name such as "arena/packed/bodies/" or "arena/body/7/", and returns its length. */
size_t topic_format(const topic *subject, char name[TOPIC_NAME_SIZE]);

/* False unless it is a whole name, spelt as topic_format() spells it. */
bool topic_parse(const char *name, size_t size, topic *subject);

/* What the topic's messages hold. */
report_form topic_form(const topic *subject);

#endif
