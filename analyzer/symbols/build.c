#include "analyzer/symbols/build.h"

#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/kept_answers.h"
#include "analyzer/symbols/symbol_table.h"
#include "base/text.h"

struct build *build_new(struct found_files files)
{
    const struct elf_file *any = files.binary ? files.binary : files.debug;
    struct build *build = NEW(struct build);
    struct shared_link link;
    build->files = files;
    build->arch = any ? arch_for_machine(any->header->e_machine) : NULL;
    build->functions = function_table_of(files.binary);
    build->go_table = go_table_of(files.binary);
    build->lacks_shared = !files.shared && files_shared_link(&files, &link);
    if (build->lacks_shared)
        build->dwarf_problem = "the file that dwz made for it (.gnu_debugaltlink or .debug_sup) is missing";
    return build;
}

void build_free(struct build *build)
{
    if (!build)
        return;
    if (build->eh_frame)
        dwarf_cfi_end(build->eh_frame);
    lines_close(build->lines);
    split_units_release(&build->split_units);
    symtab_close(build->symtab);
    buffer_release(&build->unsaved_answers);
    map_release(&build->answers);
    arena_release(&build->arena);
    files_close(&build->files);
    free(build);
}

uint64_t build_weight(const struct build *build)
{
    enum { LIBELF_BYTES = 64 << 10, LIBDW_BYTES = 256 << 10 };
    uint64_t answers =
        build->arena.bytes + build->answers.keys.bytes + build->answers.capacity * sizeof(struct map_entry);
    uint64_t dwarf = build->lines ? LIBDW_BYTES + lines_unpacked_size(build->lines) : 0;
    return LIBELF_BYTES + files_size(&build->files) + answers + symtab_weight(build->symtab) + dwarf;
}

void *build_answer(struct build *build, enum build_question question, uint64_t address, size_t size,
                   bool *is_new)
{
    uint64_t key[] = {address, question};
    struct map_entry *entry = map_add(&build->answers, key, sizeof key);
    *is_new = !entry->value;
    if (*is_new)
        entry->value = arena_allocate(&build->arena, 1, size);
    return entry->value;
}

struct lines *build_lines(struct build *build)
{
    struct elf_file *file = files_dwarf(&build->files);
    if (!build->has_lines && file && !build->dwarf_problem) {
        if (!(build->lines = lines_open(file, build->files.shared, &build->split_units, &build->disk)))
            build->dwarf_problem = "it is damaged, or compressed with neither zlib nor zstd";
    }
    build->has_lines = true;
    return build->lines;
}

static const struct symbol *find_symbol(struct build *build, uint64_t address)
{
    bool is_new;
    struct symbol *symbol = build_answer(build, ASK_SYMBOL, address, sizeof *symbol, &is_new);
    if (!build->symtab)
        build->symtab = symtab_open(&build->files, &build->disk);
    if (is_new)
        *symbol = symtab_find(build->symtab, address);
    return symbol->name ? symbol : NULL;
}

static bool find_go_place(const struct build *build, uint64_t address, struct go_place *place)
{
    return build_is_go(build) && go_table_find(&build->go_table, address, place);
}

/* Go's own table gives each frame's size, which is all that its call frame information holds. */
static const struct unwind_rule *go_rule(struct build *build, uint64_t address)
{
    struct go_place place;
    if (!find_go_place(build, address, &place) || place.frame_size < 0)
        return NULL;
    const struct arch *arch = build->arch;
    struct unwind_rule *rule = arena_allocate(&build->arena, 1, sizeof *rule);
    rule->cfa_register = arch->sp;
    rule->cfa_offset = place.frame_size + (int64_t)call_pushes(arch);
    rule->returns = rule->cfa_offset ? RETURN_SAVED : RETURN_IN_REGISTER;
    rule->return_address = (struct saved_register){arch->link, call_pushes(arch) ? -8 : -place.frame_size};
    if (text_equal(place.function, "runtime.goexit") || text_equal(place.function, "runtime.mstart") ||
        text_equal(place.function, "runtime.rt0_go"))
        rule->returns = RETURN_NOWHERE;
    return rule;
}

static const struct unwind_rule *find_rule(struct build *build, uint64_t address)
{
    if (!build->has_cfi && build->files.binary)
        build->eh_frame = dwarf_getcfi_elf(build->files.binary->elf);
    build->has_cfi = true;
    const struct unwind_rule *rule = cfi_rule(build->eh_frame, build->arch, address, &build->arena);
    if (!rule)
        rule = go_rule(build, address);
    return rule ? rule : cfi_rule(lines_cfi(build_lines(build)), build->arch, address, &build->arena);
}

const struct unwind_rule *build_rule(struct build *build, uint64_t address)
{
    bool is_new;
    const struct unwind_rule **rule = build_answer(build, ASK_RULE, address, sizeof *rule, &is_new);
    if (is_new && build->arch)
        *rule = find_rule(build, address);
    return *rule;
}

const char *build_name(struct build *build, uint64_t address)
{
    bool is_new;
    const char **name = build_answer(build, ASK_NAME, address, sizeof *name, &is_new);
    const struct symbol *symbol = is_new ? find_symbol(build, address) : NULL;
    struct go_place go;
    if (symbol)
        *name = demangle_function(&build->arena, symbol->name);
    else if (is_new && find_go_place(build, address, &go))
        *name = demangle_function(&build->arena, go.function);
    return *name;
}

/* An inlined call whose name cannot be read is left out, so that its caller stands for it. */
static size_t drop_nameless_calls(struct source_place *places, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (places[i].function || i + 1 == count)
            places[kept++] = places[i];
    return kept;
}

/* Go's own table has all that its DWARF says of lines and inlined calls, and needs no unpacking. */
static size_t find_go_places(struct build *build, uint64_t address, struct source_place *places)
{
    enum { LONGEST_PATH = 1024 };
    struct go_place go;
    size_t count = 0;
    for (; count < MOST_INLINE_DEPTH && find_go_place(build, address, &go); address = go.call) {
        const char *file = go.file ? utf8_copy(&build->arena, go.file, LONGEST_PATH) : NULL;
        const char *function = demangle_function(&build->arena, go.inlined ? go.inlined : go.function);
        places[count++] = (struct source_place){function, file, go.line};
        if (!go.inlined)
            break;
    }
    return count;
}

static void find_location(struct build *build, uint64_t address, struct location *location)
{
    struct source_place places[MOST_INLINE_DEPTH] = {0};
    size_t count = find_go_places(build, address, places);
    if (!count)
        count = lines_find(build_lines(build), address, &build->arena, places, &location->lacks_split_unit);
    size_t named = drop_nameless_calls(places, count);
    location->lacks_inlined_names = named < count;
    count = MAX(named, 1);
    /* The symbol's name comes first, so that a function is called the same with and without debug info. */
    const char *name = build_name(build, address);
    if (name)
        places[count - 1].function = name;
    location->places =
        memcpy(arena_allocate(&build->arena, count, sizeof *places), places, count * sizeof *places);
    location->count = count;
    const struct symbol *symbol = find_symbol(build, address);
    location->is_shared = symbol && symbol->is_shared && build_twins(build, address)->count;
}

const struct location *build_locate(struct build *build, uint64_t address)
{
    bool is_new;
    struct location *location = build_answer(build, ASK_LOCATION, address, sizeof *location, &is_new);
    if (!is_new)
        return location;
    find_location(build, address, location);
    if (build->lines)
        kept_answers_add_location(build, address, location);
    return location;
}

static void find_twins(struct build *build, const struct symbol *symbol, struct twins *twins)
{
    enum { MOST_TWINS = 4096 };
    GUARD(vector_release) text_list mangled = {0};
    GUARD(map_release) struct map seen = {0};
    symtab_twins_at(build->symtab, symbol->start, &mangled);
    mangled.count = MIN(mangled.count, MOST_TWINS);
    twins->items = arena_allocate(&build->arena, mangled.count + 1, sizeof *twins->items);
    /* The variants of a constructor, and overloads, are one name once they are demangled. */
    FOR_EACH (each, &mangled) {
        const char *name = demangle_function(&build->arena, *each);
        struct map_entry *entry = map_add(&seen, name, strlen(name));
        if (!entry->value)
            twins->items[twins->count++] = name;
        entry->value = twins;
    }
    if (twins->count < 2) {
        twins->count = 0;
        return;
    }
    twins->described = lines_function_name(build_lines(build), symbol->start, &build->arena);
    twins->lines_are_mixed = lines_overlap(build_lines(build), symbol->end);
}

const struct twins *build_twins(struct build *build, uint64_t address)
{
    bool is_new;
    const struct symbol *symbol = find_symbol(build, address);
    struct twins *twins = build_answer(build, ASK_TWINS, symbol ? symbol->start : 0, sizeof *twins, &is_new);
    if (is_new && symbol)
        find_twins(build, symbol, twins);
    return twins;
}

struct bounds {
    uint64_t start, end;
};

static struct bounds find_function(struct build *build, uint64_t address)
{
    struct bounds bounds = {0};
    struct go_place go;
    const struct symbol *symbol = find_symbol(build, address);
    if (symbol)
        return (struct bounds){symbol->start, symbol->end};
    if (find_go_place(build, address, &go))
        return (struct bounds){go.start, go.end};
    if (build_rule(build, address))
        function_table_find(&build->functions, address, &bounds.start, &bounds.end);
    return bounds;
}

bool build_function(struct build *build, uint64_t address, uint64_t *start, uint64_t *end)
{
    bool is_new;
    struct bounds *bounds = build_answer(build, ASK_FUNCTION, address, sizeof *bounds, &is_new);
    if (is_new)
        *bounds = find_function(build, address);
    *start = bounds->start;
    *end = bounds->end;
    return bounds->end != 0;
}

uint64_t build_entry(struct build *build, uint64_t address)
{
    const struct symbol *symbol = find_symbol(build, address);
    const char *cold = symbol ? strstr(symbol->name, ".cold") : NULL;
    uint64_t start, end;
    if (symbol && strstr(symbol->name, ".part."))
        return 0;
    if (cold)
        return build_variable(build,
                              arena_copy_span(&build->arena, symbol->name, (size_t)(cold - symbol->name)));
    return build_function(build, address, &start, &end) ? start : 0;
}

uint64_t build_variable(struct build *build, const char *name)
{
    bool is_new;
    uint64_t key = hash_bytes(name, strlen(name));
    uint64_t *address = build_answer(build, ASK_VARIABLE, key, sizeof *address, &is_new);
    if (!is_new)
        return *address;
    *address = symbol_address_in(build->files.binary, name);
    if (!*address)
        *address = symbol_address_in(build->files.debug, name);
    kept_answers_add(build, ASK_VARIABLE, key, address, sizeof *address);
    return *address;
}
