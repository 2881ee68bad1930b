/* The formats of `export`. Each writes the ticks `from` to `to`. */
#ifndef CLIENTS_CTL_EXPORT_H
#define CLIENTS_CTL_EXPORT_H

#include "clients/ctl/output.h"

/* One of the SQL tables, named by --table. */
bool export_csv_table(ctl *c, uint64_t from, uint64_t to, const output *out);

/* All of them, as plain tables. */
bool export_sqlite(ctl *c, uint64_t from, uint64_t to, const output *out);
bool export_html(ctl *c, uint64_t from, uint64_t to, const output *out);

#endif
