#include "service/daemon/keys.h"

#include "proto/codec/read.h"
#include "service/common/log.h"
#include "service/daemon/accept.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define KEY_CHARACTERS 40
#define READ_ONLY "read-only"
#define READ_WRITE "read-write"

static bool decode_key(const char *text, uint8_t key[KEY_BYTES])
{
    return strlen(text) == KEY_CHARACTERS && zmq_z85_decode(key, text) != NULL;
}

typedef struct line {
    char first[64], second[64]; /* its first two words */
} line;

typedef collide_status line_reader(keys *self, const line *words, collide_error *error);

static collide_status read_lines(keys *self, const char *path, line_reader *read,
                                 collide_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return refuse(error, COLLIDE_INVALID, "cannot read %s: %s", path, strerror(errno));
    collide_status status = COLLIDE_OK;
    collide_error why;
    char text[1024];
    unsigned number = 0;
    while (status == COLLIDE_OK && fgets(text, sizeof text, file)) {
        const char *start =
            number++ == 0 && strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
        line words = {"", ""};
        /* A key may itself start with #, so a comment is a # with no key's length. */
        if (sscanf(start, "%63s %63s", words.first, words.second) > 0 &&
            (words.first[0] != '#' || strlen(words.first) == KEY_CHARACTERS))
            status = read(self, &words, &why);
    }
    fclose(file);
    if (status != COLLIDE_OK)
        return refuse(error, status, "%s, line %u: %s", path, number, why.message);
    return COLLIDE_OK;
}

static collide_status read_secret(keys *self, const line *words, collide_error *error)
{
    if (strcmp(words->first, "public") == 0)
        return COLLIDE_OK;
    bool is_labelled = strcmp(words->first, "secret") == 0;
    if ((!is_labelled && *words->second) ||
        !decode_key(is_labelled ? words->second : words->first, self->secret))
        return refuse(error, COLLIDE_INVALID,
                      "expected a secret key, as `collidectl keygen` writes");
    return COLLIDE_OK;
}

static const allowed_key *find(const keys *self, const uint8_t key[KEY_BYTES])
{
    for (size_t i = 0; i < self->allowed.count; i++)
        if (memcmp(self->allowed.items[i].key, key, KEY_BYTES) == 0)
            return &self->allowed.items[i];
    return NULL;
}

static collide_status read_allowed(keys *self, const line *words, collide_error *error)
{
    allowed_key entry = {.may_write = strcmp(words->second, READ_WRITE) == 0};
    if (!decode_key(words->first, entry.key) ||
        (!entry.may_write && strcmp(words->second, READ_ONLY) != 0))
        return refuse(error, COLLIDE_INVALID,
                      "expected a public key of 40 characters, and then " READ_ONLY
                      " or " READ_WRITE);
    if (find(self, entry.key))
        return refuse(error, COLLIDE_INVALID, "this key is listed twice");
    return array_push(&self->allowed, entry) ? COLLIDE_OK : out_of_memory(error);
}

collide_status keys_load(keys *self, const char *secret_path, const char *allow_path,
                         collide_error *error)
{
    if (!zmq_has("curve"))
        return refuse(error, COLLIDE_INVALID, "this libzmq was built without CURVE");
    TRY(read_lines(self, secret_path, read_secret, error));
    TRY(read_lines(self, allow_path, read_allowed, error));
    if (memcmp(self->secret, (uint8_t[KEY_BYTES]){0}, KEY_BYTES) == 0)
        return refuse(error, COLLIDE_INVALID, "%s holds no secret key", secret_path);
    if (self->allowed.count == 0)
        return refuse(error, COLLIDE_INVALID, "%s lists no key, so nobody could connect",
                      allow_path);
    struct stat file;
    if (stat(secret_path, &file) == 0 && file.st_mode & S_IROTH)
        log_event(LOG_WARN, "every user can read the secret key in %s; chmod 600 it", secret_path);
    return COLLIDE_OK;
}

static bool are_in_use(const keys *self)
{
    return self->allowed.count > 0;
}

collide_status keys_start_zap_handler(keys *self, void *context, collide_error *error)
{
    self->zap_handler = zmq_socket(context, ZMQ_REP);
    if (!self->zap_handler || zmq_bind(self->zap_handler, "inproc://zeromq.zap.01") != 0)
        return refuse(error, COLLIDE_LIMIT, "cannot check handshakes: %s", zmq_strerror(errno));
    return COLLIDE_OK;
}

void keys_free(keys *self)
{
    if (self->zap_handler) {
        zmq_setsockopt(self->zap_handler, ZMQ_LINGER, &(int){0}, sizeof(int));
        zmq_close(self->zap_handler);
    }
    array_free(&self->allowed);
    explicit_bzero(self, sizeof *self);
}

bool keys_protect(const keys *self, void *socket)
{
    /* Without a domain, ZeroMQ serves a peer that sends no greeting as one of ZMTP 1.0, whose
     * framing almost any bytes fit, such as those of a web page's request. */
    return zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, "collided", strlen("collided")) == 0 &&
           (!are_in_use(self) ||
            (zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int)) == 0 &&
             zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, self->secret, KEY_BYTES) == 0));
}

/* The frames of a question, by ZeroMQ's RFC 27. */
enum { VERSION, QUESTION_ID, DOMAIN, ADDRESS, IDENTITY, MECHANISM, CLIENT_KEY, FRAME_COUNT };

typedef struct frame {
    char bytes[256];
    int size;
} frame;

static bool receive_question(void *zap_handler, frame frames[FRAME_COUNT])
{
    int more = 1;
    for (size_t i = 0; more; i++) {
        frame spare, *next = i < FRAME_COUNT ? &frames[i] : &spare;
        next->size = zmq_recv(zap_handler, next->bytes, sizeof next->bytes - 1, ZMQ_DONTWAIT);
        if (next->size < 0 ||
            zmq_getsockopt(zap_handler, ZMQ_RCVMORE, &more, &(size_t){sizeof more}) != 0)
            return false;
    }
    return true;
}

/* READ_WRITE, READ_ONLY, or NULL for none. */
static const char *access_of(const keys *self, const frame frames[FRAME_COUNT])
{
    if (!accept_rules_are_in_force()) {
        log_event(LOG_ERROR, "refused a connection, as this libzmq accepted it unchecked");
        return NULL;
    }
    if (!are_in_use(self))
        return READ_WRITE;
    const uint8_t *key = (const uint8_t *)frames[CLIENT_KEY].bytes;
    bool is_curve =
        strcmp(frames[MECHANISM].bytes, "CURVE") == 0 && frames[CLIENT_KEY].size == KEY_BYTES;
    const allowed_key *entry = is_curve ? find(self, key) : NULL;
    if (entry)
        return entry->may_write ? READ_WRITE : READ_ONLY;
    char text[KEY_CHARACTERS + 1];
    log_event(LOG_WARN, "refused %s, whose key %s is not allowed", frames[ADDRESS].bytes,
              zmq_z85_encode(text, key, KEY_BYTES));
    return NULL;
}

void keys_answer(keys *self)
{
    frame frames[FRAME_COUNT] = {0};
    if (!receive_question(self->zap_handler, frames))
        return;
    /* It goes as the user id, which comes back with each of the client's messages. */
    const char *granted = access_of(self, frames);
    const char *answer[] = {
        "1.0", frames[QUESTION_ID].bytes, granted ? "200" : "400", "", granted ? granted : "", "",
    };
    for (size_t i = 0; i < COUNT_OF(answer); i++)
        zmq_send(self->zap_handler, answer[i], strlen(answer[i]),
                 i + 1 < COUNT_OF(answer) ? ZMQ_SNDMORE : 0);
}

bool keys_is_from_peer(const zmq_msg_t *message)
{
    return zmq_msg_gets(message, "User-Id") != NULL;
}

bool keys_may_write(const keys *self, const zmq_msg_t *message)
{
    if (!are_in_use(self))
        return true;
    const char *user = zmq_msg_gets(message, "User-Id");
    return user && strcmp(user, READ_WRITE) == 0;
}
