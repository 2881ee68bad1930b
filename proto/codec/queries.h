/* Queries and their results. */
#ifndef PROTO_CODEC_QUERIES_H
#define PROTO_CODEC_QUERIES_H

#include "proto/codec/bodies.h"

typedef COLLIDE_LIST(collide_query) query_list;

/* Indexed by collide_query_type. A NULL ends the names. */
extern const char *const query_type_names[];
extern const wire_field *const query_fields[];

collide_status queries_read(const wire_value *value, const codec *in, query_list *queries,
                            collide_error *error);
void queries_write(wire_buffer *out, query_list queries, uint32_t precision);

/* One list for each query. */
void results_write(wire_buffer *out, query_list queries, const collide_results *results,
                   uint32_t precision);

#endif
