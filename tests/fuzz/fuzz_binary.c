/* Our readers of a binary: notes, symbol tables, compressed sections, the function table, Go's table,
 * .debug_aranges, .dwp packages, names and machine code. DWARF and call frame information are libdw's to
 * parse, and the child process contains its faults. */
#include "fuzz.h"

#include "analyzer/symbols/debug_sections.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/go_table.h"
#include "analyzer/symbols/split_file.h"
#include "analyzer/symbols/unit_index.h"
#include "analyzer/unwind/shape.h"

enum { MOST_PROBES = 16 };

static void probe_functions(struct build *build)
{
    static struct instruction_decoder *decoder;
    if (!decoder)
        decoder = decoder_new();
    uint64_t address = build->files.binary->header->e_entry, start, end;
    build->has_cfi = build->has_lines = true;
    for (int i = 0; i < MOST_PROBES; i++) {
        build_locate(build, address);
        shape_height(shape_of(build, decoder, address), address);
        stub_slot(build, decoder, address);
        function_table_find(&build->functions, address, &start, &end);
        address = build_function(build, address, &start, &end) ? end + 15 : address + 64;
    }
    build_variable(build, "__abort_msg");
}

/* The ids that a package has follow the header of its index. */
static void probe_split_units(const struct elf_file *file)
{
    struct cursor index = elf_file_section_bytes(file, ".debug_cu_index");
    cursor_take(&index, 16);
    for (int i = 0; i < MOST_PROBES; i++) {
        GUARD(buffer_release) struct buffer unit = {.limit = MIB};
        if (split_file_extract(file, cursor_integer(&index, 8), &unit) &&
            memcmp(unit.data, ELFMAG, SELFMAG) != 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(arena_release) struct arena arena = {0};
    struct go_place place;
    go_table_find(&(struct go_table){cursor_over(data, size), cursor_over(data, size)}, 0x100, &place);
    demangle_function(&arena, arena_copy_span(&arena, data, MIN(size, 256)));
    GUARD(vector_release) span_list spans = {0};
    spans_add_aranges(&spans, cursor_over(data, size));

    struct elf_file *file = size ? elf_file_adopt(memcpy(must_allocate(size, 1), data, size), size) : NULL;
    struct build *build = file ? build_new((struct found_files){file}) : NULL;
    if (build && build->arch)
        probe_functions(build);
    if (build && debug_sections_size(file) <= MIB && debug_sections_unpack(file)) {
        build_name(build, file->header->e_entry + 1);
        probe_split_units(file);
    }
    build_free(build);
    return 0;
}
