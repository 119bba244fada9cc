#include "ci/supervise/trace/layout.h"

#include "base/text.h"

#include <elf.h>
#include <inttypes.h>
#include <unistd.h>

/* Under a KiB a mapping, and the analyzer takes a million of them. */
#define MOST_SMAPS_BYTES GIB

struct map_line {
    struct area area;
    const char *name;
    bool shared, written;
};

/* "7f12a000-7f12c000 r-xp 00002000 08:01 1234   /usr/lib/libx.so" */
static bool read_heading(struct arena *arena, const char *line, struct map_line *entry)
{
    struct area area = {0};
    char modes[5] = "";
    int name_at = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &area.start, &area.end, modes,
               &area.file_offset, &name_at) != 4 ||
        !name_at)
        return false;
    area.flags = (modes[0] == 'r' ? PF_R : 0) | (modes[1] == 'w' ? PF_W : 0) | (modes[2] == 'x' ? PF_X : 0);
    area.path = line[name_at] == '/' ? arena_copy(arena, line + name_at) : NULL;
    *entry = (struct map_line){area, line + name_at, .shared = modes[3] == 's'};
    return true;
}

static bool counts_own_pages(const char *line)
{
    return (text_starts_with(line, "Anonymous:") || text_starts_with(line, "Swap:") ||
            text_starts_with(line, "Private_Hugetlb:")) &&
           strtoull(strchr(line, ':') + 1, NULL, 10);
}

static uint64_t bytes_to_save(const struct map_line *entry, const char *flags, int memory)
{
    const struct area *area = &entry->area;
    uint64_t whole = area->end - area->start;
    char magic[SELFMAG];
    if (!strcmp(entry->name, "[vdso]"))
        return whole;
    /* The sanitizers' terabytes of shadow are marked "do not dump". */
    if (strstr(flags, " dd") || strstr(flags, " io") || strstr(flags, " pf"))
        return 0;
    if (entry->shared)
        return text_ends_with(entry->name, " (deleted)") ? whole : 0;
    if (entry->written)
        return whole;
    bool has_header = area->path && !area->file_offset && area->flags & PF_R &&
                      fd_read_at(memory, magic, sizeof magic, area->start) == sizeof magic &&
                      !memcmp(magic, ELFMAG, SELFMAG);
    return has_header ? (uint64_t)getpagesize() : 0;
}

bool layout_read(pid_t tid, int memory, struct layout *layout, struct error *error)
{
    GUARD(buffer_release) struct buffer text = {.limit = MOST_SMAPS_BYTES};
    if (!task_file_read(tid, "smaps", &text, error))
        return false;
    struct map_line entry = {.name = ""};
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        if (text_starts_with(line, "VmFlags:")) {
            entry.area.saved = bytes_to_save(&entry, line, memory);
            *vector_add(&layout->areas) = entry.area;
        } else if (!read_heading(&layout->arena, line, &entry)) {
            entry.written |= counts_own_pages(line);
        }
    }
    return layout->areas.count || failure(error, "its memory was already gone");
}

void layout_release(struct layout *layout)
{
    vector_release(&layout->areas);
    arena_release(&layout->arena);
}
