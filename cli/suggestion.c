#include "cli/suggestion.h"

enum { MOST_EDITS = 2, LETTERS_AN_EDIT = 3 };

/* Whether so many letters dropped, added, changed or swapped turn one word into the other. */
static bool within_edits(const char *a, const char *b, size_t edits)
{
    for (; *a && *a == *b; a++)
        b++;
    if (!*a || !*b || !edits)
        return strlen(a) + strlen(b) <= edits;
    return within_edits(a + 1, b, edits - 1) || within_edits(a, b + 1, edits - 1) ||
           within_edits(a + 1, b + 1, edits - 1) ||
           (a[0] == b[1] && a[1] == b[0] && within_edits(a + 2, b + 2, edits - 1));
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    size_t most = MIN(strlen(suggestion->typed) / LETTERS_AN_EDIT, MOST_EDITS);
    for (size_t edits = 0; edits <= most && (!suggestion->best || edits < suggestion->edits); edits++)
        if (within_edits(suggestion->typed, name, edits))
            *suggestion = (struct suggestion){suggestion->typed, name, edits};
}
