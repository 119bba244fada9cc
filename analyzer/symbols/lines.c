#include "analyzer/symbols/lines.h"

#include "analyzer/symbols/debug_sections.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/die.h"
#include "analyzer/symbols/unit_index.h"
#include "base/map.h"
#include "base/text.h"
#include "record/plain_name.h"

#include <dwarf.h>

enum { MOST_NESTING = 64, LONGEST_PATH = 1024, LONGEST_SCOPE = 200 };

struct function_index {
    bool is_made;
    VECTOR(Dwarf_Die) functions;
    span_list spans;
};

struct unit {
    Dwarf_Die die;
    Dwarf_Die full; /* the same, or its other half in a .dwo file */
    bool lacks_split;
    /* The second also has the functions that lie in others or in types, such as lambdas. Finding those means
     * reading all of the unit, so it is made only when the first has no answer. */
    struct function_index indexes[2];
};

struct lines {
    const struct elf_file *file;
    Dwarf *dwarf, *shared;
    struct split_units *split_units;
    const struct disk_slot *disk;
    struct disk_entry unpacked[2];
    uint64_t unpacked_size;
    bool indexed;
    span_list spans;
    struct map units; /* those that were needed, by their spans' owner; they lie in its arena */
};

static Dwarf *begin(struct lines *lines, struct elf_file *file, const char *name, struct disk_entry *kept)
{
    bool is_unpacked = debug_sections_unpack_cached(file, lines->disk, name, kept);
    return is_unpacked ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
}

struct lines *lines_open(struct elf_file *file, struct elf_file *shared, struct split_units *split_units,
                         const struct disk_slot *disk)
{
    struct lines *lines = NEW(struct lines);
    lines->file = file;
    lines->unpacked_size = debug_sections_packed_size(file) + debug_sections_packed_size(shared);
    lines->split_units = split_units;
    lines->disk = disk;
    lines->dwarf = begin(lines, file, "dwarf", &lines->unpacked[0]);
    lines->shared = shared ? begin(lines, shared, "shared-dwarf", &lines->unpacked[1]) : NULL;
    if (!lines->dwarf || (shared && !lines->shared)) {
        lines_close(lines);
        return NULL;
    }
    if (shared)
        dwarf_setalt(lines->dwarf, lines->shared);
    return lines;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    for (struct map_entry *entry = NULL; (entry = map_next(&lines->units, entry));) {
        struct unit *unit = entry->value;
        for (size_t i = 0; i < COUNT_OF(unit->indexes); i++) {
            vector_release(&unit->indexes[i].functions);
            vector_release(&unit->indexes[i].spans);
        }
    }
    map_release(&lines->units);
    vector_release(&lines->spans);
    dwarf_end(lines->dwarf);
    dwarf_end(lines->shared);
    for (size_t i = 0; i < COUNT_OF(lines->unpacked); i++)
        disk_entry_close(&lines->unpacked[i]);
    free(lines);
}

uint64_t lines_unpacked_size(const struct lines *lines)
{
    return lines->unpacked_size;
}

Dwarf_CFI *lines_cfi(struct lines *lines)
{
    return lines ? dwarf_getcfi(lines->dwarf) : NULL;
}

static bool may_hold_functions(int tag, bool with_nested)
{
    bool nests = tag == DW_TAG_subprogram || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                 tag == DW_TAG_lexical_block;
    return tag == DW_TAG_namespace || tag == DW_TAG_module || (nests && with_nested);
}

static void add_functions(struct function_index *index, Dwarf_Die *parent, bool with_nested, int depth)
{
    Dwarf_Die die;
    if (depth > MOST_NESTING || dwarf_child(parent, &die))
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && spans_add_die(&index->spans, &die, index->functions.count))
            *vector_add(&index->functions) = die;
        if (may_hold_functions(tag, with_nested))
            add_functions(index, &die, with_nested, depth + 1);
    } while (!dwarf_siblingof(&die, &die));
}

static struct unit *open_unit(struct lines *lines, uint64_t owner)
{
    Dwarf_Die root;
    uint8_t type;
    if (!unit_root(lines->dwarf, owner, &root) ||
        dwarf_cu_info(root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    struct unit *unit = arena_allocate(&lines->units.keys, 1, sizeof *unit);
    map_add(&lines->units, &owner, sizeof owner)->value = unit;
    unit->die = unit->full = root;
    if (type == DW_UT_skeleton)
        unit->lacks_split = !split_unit_join(lines->split_units, &unit->die, &unit->full);
    return unit;
}

static struct unit *unit_at(struct lines *lines, uint64_t address)
{
    if (!lines->indexed)
        lines->spans = unit_index_make(lines->file, lines->dwarf, lines->disk);
    lines->indexed = true;
    const struct address_span *span = spans_find(&lines->spans, address);
    if (!span)
        return NULL;
    return map_get(&lines->units, &span->owner, sizeof span->owner) ?: open_unit(lines, span->owner);
}

static bool is_cxx(struct unit *unit)
{
    enum { CXX_17 = 0x2a, CXX_20 = 0x2b, CXX_23 = 0x3a }; /* newer than some dwarf.h */
    int language = dwarf_srclang(&unit->full);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 || language == CXX_17 ||
           language == CXX_20 || language == CXX_23;
}

static const char *mangled_name(const Dwarf_Die *die)
{
    const char *name = die_text(die, DW_AT_linkage_name) ?: die_text(die, DW_AT_MIPS_linkage_name);
    return text_starts_with(name, "_Z") || text_starts_with(name, "_R") ? name : NULL;
}

/* GCC gives no linkage name to a function that is local to its file, so its scopes have to qualify it. The
 * function around a lambda or a local class is defined outside its own class, and is qualified in turn. */
static const char *qualified_name(Dwarf_Die die, struct arena *arena, int depth)
{
    const char *name = die_text(&die, DW_AT_name), *mangled = mangled_name(&die);
    if (mangled)
        return demangle_function(arena, mangled);
    for (int hops = 0; hops < MOST_ORIGINS; hops++)
        if (!die_follow_origin(&die))
            break;
    GUARD(free) Dwarf_Die *scopes = NULL;
    int count = name && depth < MOST_ORIGINS ? dwarf_getscopes_die(&die, &scopes) : 0;
    for (int i = 1; i < MIN(count, MOST_NESTING); i++) {
        int tag = dwarf_tag(&scopes[i]);
        const char *scope = die_text(&scopes[i], DW_AT_name);
        if (tag == DW_TAG_subprogram)
            return arena_format(arena, "%s::%s", qualified_name(scopes[i], arena, depth + 1) ?: "{lambda}",
                                name);
        if (tag == DW_TAG_namespace)
            scope = scope ?: "(anonymous namespace)";
        else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type)
            scope = scope ?: "{lambda}";
        else
            continue;
        name = arena_format(arena, "%s::%s", name_within(arena, scope, LONGEST_SCOPE), name);
    }
    return name;
}

static const char *function_name(struct unit *unit, Dwarf_Die *die, struct arena *arena)
{
    const char *name = mangled_name(die);
    if (!name)
        name = is_cxx(unit) ? qualified_name(*die, arena, 0) : die_text(die, DW_AT_name);
    return name ? demangle_function(arena, name) : NULL;
}

static const char *keep_path(const char *path, struct arena *arena)
{
    return path ? utf8_copy(arena, path, LONGEST_PATH) : NULL;
}

static struct source_place call_site(Dwarf_Die *inlined, struct unit *unit, struct arena *arena)
{
    struct source_place place = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    size_t count;
    if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line))
        place.line = (int)line;
    if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) &&
        !dwarf_getsrcfiles(&unit->die, &files, &count) && file < count)
        place.file = keep_path(dwarf_filesrc(files, file, NULL, NULL), arena);
    return place;
}

/* Moves `scope` to its inlined call that holds the address. */
static bool enter_inlined(Dwarf_Die *scope, uint64_t address, int depth)
{
    Dwarf_Die die;
    if (depth > MOST_NESTING || dwarf_child(scope, &die))
        return false;
    do {
        int tag = dwarf_tag(&die);
        Dwarf_Die inner = die;
        if (tag == DW_TAG_inlined_subroutine
                ? dwarf_haspc(&die, address) > 0
                : tag == DW_TAG_lexical_block && enter_inlined(&inner, address, depth + 1)) {
            *scope = inner;
            return true;
        }
    } while (!dwarf_siblingof(&die, &die));
    return false;
}

static bool function_in(struct unit *unit, uint64_t address, bool with_nested, Dwarf_Die *function)
{
    struct function_index *index = &unit->indexes[with_nested];
    if (!index->is_made) {
        add_functions(index, &unit->full, with_nested, 0);
        vector_sort(&index->spans, by_leading_key);
        index->is_made = true;
    }
    const struct address_span *span = spans_find(&index->spans, address);
    if (!span || !index->functions.items)
        return false;
    *function = index->functions.items[span->owner];
    return true;
}

bool lines_function(struct lines *lines, uint64_t address, Dwarf_Die *function)
{
    struct unit *unit = lines ? unit_at(lines, address) : NULL;
    return unit &&
           (function_in(unit, address, false, function) || function_in(unit, address, true, function));
}

size_t lines_scopes(struct lines *lines, uint64_t address, Dwarf_Die scopes[MOST_INLINE_DEPTH])
{
    if (!lines_function(lines, address, &scopes[0]))
        return 0;
    size_t count = 1;
    for (Dwarf_Die scope = scopes[0]; count < MOST_INLINE_DEPTH && enter_inlined(&scope, address, 0);)
        scopes[count++] = scope;
    return count;
}

size_t lines_find(struct lines *lines, uint64_t address, struct arena *arena,
                  struct source_place places[MOST_INLINE_DEPTH], bool *lacks_split_unit)
{
    struct unit *unit = lines ? unit_at(lines, address) : NULL;
    if (!unit)
        return 0;
    *lacks_split_unit = unit->lacks_split;
    places[0] = (struct source_place){0};
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    if (row && !dwarf_lineno(row, &places[0].line))
        places[0].file = keep_path(dwarf_linesrc(row, NULL, NULL), arena);

    Dwarf_Die chain[MOST_INLINE_DEPTH];
    size_t count = lines_scopes(lines, address, chain);
    for (size_t i = 0; i < count; i++) {
        if (i)
            places[i] = call_site(&chain[count - i], unit, arena);
        places[i].function = function_name(unit, &chain[count - 1 - i], arena);
    }
    return MAX(count, 1);
}

const char *lines_function_name(struct lines *lines, uint64_t address, struct arena *arena)
{
    Dwarf_Die function;
    return lines_function(lines, address, &function)
               ? function_name(unit_at(lines, address), &function, arena)
               : NULL;
}

const char *lines_callee(struct lines *lines, uint64_t returns_to, struct arena *arena)
{
    Dwarf_Die caller, callee;
    Dwarf_Attribute attribute;
    if (!lines_function(lines, returns_to - 1, &caller))
        return NULL;
    Dwarf_Die site = die_call_site(caller, returns_to);
    if (!site.addr)
        return NULL;
    unsigned origin = dwarf_hasattr(&site, DW_AT_call_origin) ? DW_AT_call_origin : DW_AT_abstract_origin;
    if (!die_referred_to(dwarf_attr(&site, origin, &attribute), &callee))
        return NULL;
    return function_name(unit_at(lines, returns_to - 1), &callee, arena);
}

bool lines_overlap(struct lines *lines, uint64_t end)
{
    struct unit *unit = lines ? unit_at(lines, end - 1) : NULL;
    Dwarf_Lines *rows;
    size_t count, sequences = 0;
    if (!unit || dwarf_getsrclines(&unit->die, &rows, &count))
        return false;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address;
        bool is_end;
        if (!dwarf_lineaddr(row, &address) && address == end && !dwarf_lineendsequence(row, &is_end))
            sequences += is_end;
    }
    return sequences > 1;
}
