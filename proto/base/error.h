/* Two of the three kinds of failure: the caller's (refuse) and ours (CHECK). */
#ifndef PROTO_BASE_ERROR_H
#define PROTO_BASE_ERROR_H

#include <collide/types.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(at) __attribute__((format(gnu_printf, (at), (at) + 1)))
#else
#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))
#endif

/* Writes the code and message, and clears the path. `error` may be NULL. */
void error_write(collide_error *error, collide_status code, const char *format, ...) PRINTF_LIKE(3);

/* A macro, so that analysers see which code comes back. */
#define refuse(error, code, ...) (error_write((error), (code), __VA_ARGS__), (collide_status)(code))
#define out_of_memory(error) refuse((error), COLLIDE_LIMIT, "out of memory; nothing was changed")

/* Puts a part before the path as a refusal travels outward: "size" becomes "spawn[1].size". */
void error_within(collide_error *error, const char *format, ...) PRINTF_LIKE(2);

/* A refusal whose path starts with this field. */
#define refuse_field(error, code, field, ...)                                         \
    (error_write((error), (code), __VA_ARGS__), error_within((error), "%s", (field)), \
     (collide_status)(code))

/* For a tick that is not the one after the world's `latest`. Always COLLIDE_WRONG_TICK. */
collide_status refuse_wrong_tick(collide_error *error, uint64_t latest, uint64_t given);

__attribute__((noreturn)) void check_failed(const char *condition, const char *file, int line);

/* Aborts, in release builds too. Never for a caller's input. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))

/* The same for an invariant that is too costly to check in a release. Test builds check it. */
#if defined(COLLIDE_ASSERTS)
enum { ASSERTS_ARE_ON = 1 };
#else
enum { ASSERTS_ARE_ON = 0 };
#endif
#define ASSERT(condition) CHECK(!ASSERTS_ARE_ON || (condition))

#endif
