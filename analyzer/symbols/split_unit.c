#include "analyzer/symbols/split_unit.h"

#include "analyzer/symbols/debug_sections.h"
#include "analyzer/symbols/split_file.h"
#include "base/system/file.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_UNIT_BYTES GIB

DEFINE_GUARD(Dwarf *, dwarf_end)

void split_units_release(struct split_units *units)
{
    elf_file_close(TAKE(units->dwp));
}

static bool holds_unit(int fd, uint64_t wanted)
{
    GUARD(dwarf_end) Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
    uint64_t id;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL);)
        if (type == DW_UT_split_compile && !dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) &&
            id == wanted)
            return true;
    return false;
}

/* A descriptor of a .dwo file in memory, or -1 if `file` lacks the unit. */
static int extract(const struct elf_file *file, uint64_t id)
{
    GUARD(buffer_release) struct buffer bytes = {.limit = MOST_UNIT_BYTES};
    if (!split_file_extract(file, id, &bytes))
        return -1;
    int fd = memfd_create("split-unit", MFD_CLOEXEC);
    if (fd >= 0 && fd_write_all(fd, bytes.data, bytes.size) && holds_unit(fd, id))
        return fd;
    close_guard(&fd);
    return -1;
}

static int search(struct split_units *units, uint64_t id, const char *name, const char *compiled_in)
{
    int fd = units->dwp ? extract(units->dwp, id) : -1;
    if (fd >= 0)
        return fd;
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release)
    text_list paths = finder_split_files(units->finder, units->files, name, compiled_in, &arena);
    FOR_EACH (path, &paths) {
        GUARD(elf_file_close) struct elf_file *file = elf_file_open(*path);
        if (!file || !debug_sections_unpack(file))
            continue;
        fd = extract(file, id);
        if (fd < 0)
            continue;
        if (file->is_dwp) {
            elf_file_close(units->dwp);
            units->dwp = TAKE(file);
        }
        return fd;
    }
    return -1;
}

static Elf_Scn *section_around(const struct elf_file *file, const char *text, size_t *offset)
{
    static const char *const NAMES[] = {".debug_str", ".debug_line_str", ".zdebug_str"};
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        Elf_Scn *section = elf_file_section(file, NAMES[i], &header);
        const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
        if (!data)
            continue;
        *offset = (uintptr_t)text - (uintptr_t)data->d_buf;
        if (*offset < data->d_size)
            return section;
    }
    return NULL;
}

/* libdw links a skeleton only to the file that the skeleton names, which it opens by itself. So for the
 * length of one call, the section of strings is replaced by one in which that name reads as our file. */
static bool link_halves(const struct elf_file *file, Dwarf_Die *skeleton, const char *name, int fd,
                        Dwarf_Die *full)
{
    enum { LONGEST_PATH = 32 };
    size_t offset;
    Elf_Scn *strings = section_around(file, name, &offset);
    if (!strings)
        return false;
    Elf_Data real = *elf_getdata(strings, NULL);
    size_t size = real.d_size + LONGEST_PATH;
    GUARD(free) char *substitute = must_allocate(size, 1);
    snprintf(substitute + offset, LONGEST_PATH, "/proc/self/fd/%d", fd);
    if (!debug_section_replace(strings, substitute, size))
        return false;
    Dwarf_Die split = {0};
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    debug_section_replace(strings, real.d_buf, real.d_size);
    if (split.addr)
        *full = split;
    return split.addr;
}

static const char *own_text(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static bool join(struct split_units *units, Dwarf_Die *skeleton, Dwarf_Die *full)
{
    const char *name = own_text(skeleton, DW_AT_dwo_name) ?: own_text(skeleton, DW_AT_GNU_dwo_name);
    uint64_t id;
    if (!units->finder || !name || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL))
        return false;
    GUARD(close) int fd = search(units, id, name, own_text(skeleton, DW_AT_comp_dir));
    return fd >= 0 && link_halves(files_dwarf(units->files), skeleton, name, fd, full);
}

bool split_unit_join(struct split_units *units, Dwarf_Die *skeleton, Dwarf_Die *full)
{
    bool joined = join(units, skeleton, full);
    units->any_missing |= !joined;
    return joined;
}
