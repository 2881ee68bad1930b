#include "service/sql/guard_verb.h"

#include "store/sqlite/sqlite.h"

#include <ctype.h>
#include <string.h>

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || letter & 0x80;
}

static const char *after(const char *at, const char *end, const char *closer)
{
    const char *found = memmem(at, (size_t)(end - at), closer, strlen(closer));
    return found ? found + strlen(closer) : end;
}

/* Passes one word, comment, quotation or other character. */
static const char *skip_token(const char *at, const char *end)
{
    char first = *at++;
    if (first == '-' && at < end && *at == '-')
        return after(at, end, "\n");
    if (first == '/' && at < end && *at == '*')
        return after(at + 1, end, "*/");
    if (first == '\'' || first == '"' || first == '`' || first == '[')
        return after(at, end, first == '[' ? "]" : (char[]){first, '\0'});
    while (is_in_word(first) && at < end && is_in_word(*at))
        at++;
    return at;
}

static bool is_among(const char *word, const char *end, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == (size_t)(end - word) &&
            sqlite3_strnicmp(word, *words, (int)(end - word)) == 0)
            return true;
    return false;
}

bool sql_has_writing_verb(const char *sql, const char *end)
{
    static const char *const writes[] = {"ALTER",  "ANALYZE", "CREATE",  "DELETE", "DROP",
                                         "INSERT", "REINDEX", "REPLACE", "UPDATE", NULL};
    static const char *const explain[] = {"EXPLAIN", "QUERY", "PLAN", NULL};
    static const char *const of_with[] = {"WITH", "AS", NULL};
    /* The verb is the first word, or after WITH it follows the parenthesis that ends a table. */
    bool may_be_verb = true, in_with = false;
    int depth = 0;
    for (const char *at = sql, *next; at < end; at = next) {
        next = skip_token(at, end);
        depth += (*at == '(') - (*at == ')');
        if (*at == ')' || *at == ',')
            may_be_verb = in_with && depth == 0 && *at == ')';
        if (!is_in_word(*at) || !may_be_verb || is_among(at, next, explain))
            continue;
        if (!is_among(at, next, of_with))
            return is_among(at, next, writes);
        in_with = true;
        may_be_verb = false;
    }
    return false;
}
