#include "epidemiology/table/texts.h"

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
    *texts = (struct texts){0};
}

const char *text_numbered(const struct texts *texts, size_t number)
{
    return number < texts->starts.count ? texts->bytes.data + texts->starts.items[number] : "";
}
