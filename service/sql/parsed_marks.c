#include "service/sql/parsed_marks.h"

#include <inttypes.h>

collide_status marks_parse(parsed_marks *parsed, const store_marks *logged, collide_error *error)
{
    marks_free(parsed);
    /* A file may be anyone's, so its msgpack gets the checks that a request does. */
    wire_buffer *frame = &parsed->frame;
    wire_map wrapper = wire_begin_map(frame);
    wire_put_array(wire_key(&wrapper, "marks"), logged->count);
    wire_put_raw(frame, logged->bytes.data, logged->bytes.size);
    if (frame->failed)
        return out_of_memory(error);
    collide_status status =
        wire_parse(&parsed->document, frame->data, frame->size, frame->size, error);
    if (status == COLLIDE_LIMIT)
        return status;
    if (status)
        return refuse(error, COLLIDE_STORAGE, "the marks of tick %" PRIu64 " are damaged",
                      logged->tick);
    return wire_read_list(wire_get(&parsed->document.root, "marks"), &parsed->marks, error);
}

void marks_free(parsed_marks *parsed)
{
    wire_document_free(&parsed->document);
    wire_buffer_free(&parsed->frame);
    *parsed = (parsed_marks){0};
}
