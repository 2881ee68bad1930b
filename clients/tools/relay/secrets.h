/* Keeps credentials out of messages, which often quote what another program said. */
#ifndef CLIENTS_TOOLS_RELAY_SECRETS_H
#define CLIENTS_TOOLS_RELAY_SECRETS_H

#include "proto/codec/write.h"

/* Replaces each occurrence of the secret with "***". */
void hide_secret(wire_buffer *text, wire_bytes secret);

/* The same for the user, password and query of every URL in the text. */
void hide_url_secrets(wire_buffer *text);

/* The same for the value of every variable whose name says that it is a key, token or password. */
void hide_variables(wire_buffer *text);

#endif
