/* The formats of `export`. Each writes a range of ticks. */
#ifndef CLIENTS_TOOLS_CTL_EXPORT_H
#define CLIENTS_TOOLS_CTL_EXPORT_H

#include "clients/tools/ctl/output.h"

/* A format that has to start later moves `from`. */
typedef struct export_range {
    uint64_t from, to;
} export_range;

/* One of the SQL tables, named by --table. */
bool export_csv_table(ctl *c, export_range *range, const output *out);

/* All of them, as plain tables. */
bool export_sqlite(ctl *c, export_range *range, const output *out);
bool export_html(ctl *c, export_range *range, const output *out);

/* All that is recorded of a match, as a world file. */
bool export_match(ctl *c, const char *name, const char *uid, FILE *stream);

#endif
