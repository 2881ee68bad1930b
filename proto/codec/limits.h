/* What the protocol refuses. The limits on a world's contents are in <collide/types.h>. */
#ifndef PROTO_CODEC_LIMITS_H
#define PROTO_CODEC_LIMITS_H

#define MAX_REQUEST_BYTES (64 << 20)
#define MAX_REQUEST_VALUES 4000000 /* numbers, strings, lists and maps in one request */
#define MAX_REF_BYTES 256
#define MAX_INTENTS 4000000 /* in one tick's `move`, and in its `push` */
#define MAX_QUERIES 100000  /* in one request */
#define MAX_MARKS 10000     /* in one tick */
#define MAX_MARK_TYPE_BYTES 64
#define MAX_MARK_BYTES 4096
#define MAX_MARK_BODIES 16
#define MAX_SOURCE_BYTES 128

/* A paged reply takes no more entries once it is this long. */
#define PAGE_BYTES (4 << 20)

#endif
