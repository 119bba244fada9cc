/* What is typed or pasted into a search. */
#include "fuzz.h"

#include "schema/search/words.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *text = utf8_copy(&arena, (const char *)data, MIN(size, LONGEST_SEARCH));
    GUARD(vector_release) text_list typed = typed_words(&arena, text);
    GUARD(vector_release) text_list pasted = pasted_words(&arena, text);
    FOR_EACH (word, &typed)
        if (!strstr(text, *word))
            abort();
    FOR_EACH (word, &pasted)
        if (!text_has_word(*word, *word, true) || pasted.count > MOST_PASTED_WORDS)
            abort();
    return 0;
}
