/* Rows and snapshots are made of sections: runs of like bytes, each compressed if that pays. */
#ifndef STORE_FORMAT_SECTION_H
#define STORE_FORMAT_SECTION_H

#include "store/format/stream.h"

typedef enum section_content {
    SECTION_NOISE, /* some bytes are commoner than others, but little repeats */
    SECTION_RECORDS
} section_content;

enum { SECTION_DRAFTS = 4 };

/* The calling thread's own streams, for sections that are written and then packed at once. NULL if
 * memory is short. */
stream *section_drafts(void);

/* Appends the stream's bytes to `out`, and its fault if it has one. For a section that comes in row
 * after row, `rest` starts at 0 and remembers that compressing it did not pay. It may be NULL. */
void section_write(stream *out, const stream *section, section_content content, uint8_t *rest);

/* Call it just before section_write(), for a section that may be largely zeros. If it is, they are
 * taken out of it, and a bitmap is written in their place. That is much quicker than compressing.
 */
void section_write_bitmap(stream *out, stream *section);

/* The next section, as a stream that reads into the same arena as `in`. */
stream section_read(stream *in);

#endif
