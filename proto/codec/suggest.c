#include "proto/codec/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_COMPARED = 32 };

static size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = min_size(min_size(cost[i - 1][j], cost[i][j - 1]) + 1,
                                   cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = min_size(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_size][b_size];
}

void suggestion_offer(suggestion *best, const char *known)
{
    size_t typed_size = min_size(best->size, MAX_COMPARED);
    size_t known_size = min_size(strlen(known), MAX_COMPARED);
    size_t distance = edit_distance(best->typed, typed_size, known, known_size);

    /* "position" means "pos", and "vel" means "velocity", however many letters differ. */
    size_t shorter = min_size(typed_size, known_size);
    if (shorter >= 3 && distance > 2 && memcmp(best->typed, known, shorter) == 0)
        distance = 2;
    if (!best->nearest || distance < best->distance) {
        best->nearest = known;
        best->distance = distance;
    }
}
