/* Text as a list of words, such as the label "ann bob". */
#ifndef PROTO_BASE_WORDS_H
#define PROTO_BASE_WORDS_H

#include <stdbool.h>
#include <string.h>

/* Whether `words` stands in `text` with a space or an end on each side. */
static inline bool text_has_words(const char *text, const char *words)
{
    size_t length = strlen(words);
    for (const char *at = text; length > 0 && (at = strstr(at, words)); at++)
        if ((at == text || at[-1] == ' ') && (at[length] == '\0' || at[length] == ' '))
            return true;
    return false;
}

#endif
