/* A tick's logged marks as values. */
#ifndef SERVICE_SQL_PARSED_MARKS_H
#define SERVICE_SQL_PARSED_MARKS_H

#include "proto/codec/write.h"
#include "store/sqlite/reader.h"

/* A zeroed one is empty. */
typedef struct parsed_marks {
    wire_buffer frame;
    wire_document document;
    wire_values marks; /* each {type, data} */
} parsed_marks;

/* Replaces what `parsed` held. */
collide_status marks_parse(parsed_marks *parsed, const store_marks *logged, collide_error *error);
void marks_free(parsed_marks *parsed);

#endif
