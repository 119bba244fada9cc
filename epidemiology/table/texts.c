#include "epidemiology/table/texts.h"

#include "base/map.h"

bool texts_update(struct texts *texts, struct query query, struct error *error)
{
    texts->bytes.limit = UINT32_MAX;
    bind_integer(&query, (int64_t)texts->starts.count - 1);
    while (query_next(&query)) {
        const char *text = column_text(&query, 1);
        for (size_t number = (size_t)column_integer(&query, 0); texts->starts.count <= number;) {
            *vector_add(&texts->starts) = (uint32_t)texts->bytes.size;
            if (texts->starts.count > number && text)
                buffer_append_text(&texts->bytes, text);
            buffer_append(&texts->bytes, "", 1);
        }
    }
    return query_finish(&query, error) &&
           (!texts->bytes.overflowed || failure(error, "the names to search pass the limit of 4 GiB"));
}

void texts_release(struct texts *texts)
{
    buffer_release(&texts->bytes);
    vector_release(&texts->starts);
    vector_release(&texts->words);
    *texts = (struct texts){0};
}

uint64_t word_mark(const char *word)
{
    uint64_t hash = hash_bytes(word, (size_t)(strchrnul(word, ' ') - word));
    return 1ULL << (hash & 63) | 1ULL << (hash >> 6 & 63);
}

void texts_mark_words(struct texts *texts)
{
    while (texts->words.count < texts->starts.count) {
        const char *text = text_numbered(texts, texts->words.count);
        uint64_t *marks = vector_add(&texts->words);
        *marks = word_mark(text);
        for (const char *space = text; (space = strchr(space, ' ')); space++)
            *marks |= word_mark(space + 1);
    }
}

const char *text_numbered(const struct texts *texts, size_t number)
{
    return number < texts->starts.count ? texts->bytes.data + texts->starts.items[number] : "";
}
