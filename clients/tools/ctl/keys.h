/* CURVE keys in files. */
#ifndef CLIENTS_TOOLS_CTL_KEYS_H
#define CLIENTS_TOOLS_CTL_KEYS_H

#include "clients/tools/ctl/ctl.h"

#define KEY_SIZE 41

/* The file holds a bare key, or has a line "KIND KEY". `kind` is "public" or "secret". */
bool read_key(ctl *c, const char *path, const char *kind, char key[KEY_SIZE]);

#endif
