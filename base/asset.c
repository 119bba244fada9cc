#include "base/asset.h"

const char *asset_text(const struct asset *table, const char *path)
{
    for (; table->path; table++)
        if (!strcmp(table->path, path))
            return table->text;
    fprintf(stderr, "epicore: %s was not embedded in this build\n", path);
    abort();
}
