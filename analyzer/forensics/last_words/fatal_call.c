#include "analyzer/forensics/last_words/fatal_call.h"

#include "analyzer/variables/flow.h"
#include "base/text.h"

#include <ctype.h>

enum { LONGEST_TEXT = 1024, MOST_LINES = 1000000, CALL_ARGUMENTS = 6 };

/* The constants that the registers hold at one place in the code. Zero is unknown. */
struct constants {
    uint64_t value[MOST_REGISTERS];
};

/* The printable string at an address of read-only data, or NULL. */
static const char *constant_text(struct build *build, uint64_t address)
{
    struct cursor bytes = elf_file_at(build->files.binary, address, PF_W);
    const char *text = bytes.failed ? NULL : (const char *)bytes.at;
    size_t length = text ? strnlen(text, MIN(bytes.left, LONGEST_TEXT)) : 0;
    if (!length || length == MIN(bytes.left, LONGEST_TEXT) || address < PAGE)
        return NULL;
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)text[i]) && !isspace((unsigned char)text[i]))
            return NULL;
    return text_trim(utf8_copy(&build->arena, text, length));
}

static bool names_source_file(const char *text)
{
    static const char *const EXTENSIONS[] = {".c",   ".cc",  ".cpp", ".cxx", ".h", ".hh",
                                             ".hpp", ".hxx", ".inl", ".inc", ".ic"};
    const char *dot = strrchr(text, '.');
    for (size_t i = 0; dot && !strchr(text, ' ') && i < COUNT_OF(EXTENSIONS); i++)
        if (text_starts_with(dot, EXTENSIONS[i]) && strchr(":", dot[strlen(EXTENSIONS[i])]))
            return true;
    return false;
}

/* Checks pass their condition before the file, unless the function's name and the condition follow it. */
static struct fatal_call read_arguments(struct build *build, const uint64_t arguments[CALL_ARGUMENTS],
                                        uint64_t bias)
{
    struct fatal_call call = {0};
    const char *last = NULL;
    size_t after_file = 0;
    for (size_t i = 0; i < CALL_ARGUMENTS; i++) {
        bool is_line =
            call.file && !call.line && !after_file && arguments[i] < MOST_LINES && !strchr(call.file, ':');
        const char *text = is_line ? NULL : constant_text(build, arguments[i] - bias);
        if (is_line) {
            call.line = (int64_t)arguments[i];
        } else if (text && !call.file && names_source_file(text)) {
            call.file = text;
        } else if (text && call.file) {
            last = call.line || !last ? text : last;
            after_file++;
        } else if (text) {
            call.text = call.text ?: text;
        }
    }
    if (!call.text || (after_file > 1 && call.line))
        call.text = last;
    return call;
}

/* Some checks pass one pointer, to a constant structure of the same things. Its pointers are relocated. */
static bool read_structure(struct build *build, uint64_t address, uint64_t members[CALL_ARGUMENTS])
{
    struct cursor bytes = elf_file_at(build->files.binary, address, PF_X);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        members[i] = i < 4 ? cursor_integer(&bytes, 8) : 0;
    struct cursor relocations = elf_file_section_bytes(build->files.binary, ".rela.dyn");
    while (!bytes.failed && !relocations.failed && relocations.left) {
        uint64_t offset = cursor_integer(&relocations, 8) - address,
                 symbol = cursor_integer(&relocations, 8) >> 32;
        uint64_t addend = cursor_integer(&relocations, 8);
        if (offset < 4 * 8 && !symbol)
            members[offset / 8] = addend;
    }
    return !bytes.failed;
}

static struct fatal_call read_call(struct build *build, const struct constants *constants, uint64_t bias)
{
    uint64_t arguments[CALL_ARGUMENTS];
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        arguments[i] = constants->value[build->arch->arguments[i]];
    struct fatal_call call = read_arguments(build, arguments, bias);
    if (call.file || arguments[0] < PAGE || !read_structure(build, arguments[0] - bias, arguments))
        return call;
    struct fatal_call in_structure = read_arguments(build, arguments, 0);
    return in_structure.file ? in_structure : call;
}

static void follow_instruction(struct constants *constants, const struct flow_node *node)
{
    struct constants before = *constants;
    for (int number = 0; number < MOST_REGISTERS; number++)
        if (node->moves.written >> number & 1 || node->kind == INSTRUCTION_CALL)
            constants->value[number] = 0;
    FOR_EACH (move, &node->moves) {
        const struct memory_operand *sum = &move->operand;
        uint64_t base = sum->base == NO_REGISTER ? 0 : before.value[sum->base];
        if (move->kind == MOVE_COMPUTE && sum->index == NO_REGISTER && (base || sum->base == NO_REGISTER))
            constants->value[move->reg] = base + (uint64_t)sum->displacement;
    }
}

/* Several checks may share one call, so nothing is known of the registers where a jump joins the code. */
static bool only_follows(const struct flow *flow, const struct flow_node *node)
{
    struct flow_edges edges = flow_edges_to(flow, node);
    return edges.count == 1 && &flow->nodes.items[edges.items->from] + 1 == node;
}

static struct fatal_call find_call(struct process *process, struct build *build, uint64_t site, uint64_t bias)
{
    Dwarf_Die function = {0};
    struct flow flow = {0};
    struct constants constants = {0};
    struct fatal_call call = {0};
    const char *reported = NULL;
    lines_function(build_lines(build), site - bias, &function);
    flow_read(process, site, function, &flow);
    const struct flow_node *last = flow_node_at(&flow, site), *node = last;
    while (node && only_follows(&flow, node))
        node--;
    for (; node && node <= last; node++) {
        /* PostgreSQL gives its text to errmsg(), and then ends in errfinish(). */
        const char *callee =
            node->kind == INSTRUCTION_CALL && node->target ? code_name(process, node->target) : NULL;
        if (text_starts_with(callee, "errmsg"))
            reported = read_call(build, &constants, bias).text;
        if (node == last)
            call = text_equal(callee, "errfinish") ? (struct fatal_call){reported}
                                                   : read_call(build, &constants, bias);
        follow_instruction(&constants, node);
    }
    flow_release(&flow);
    return call;
}

const struct fatal_call *fatal_call_before(struct process *process, uint64_t return_address)
{
    static const struct fatal_call NONE;
    uint64_t site;
    bool is_new;
    struct build *build = build_at(process, return_address - 1, &site);
    if (!build || !build->files.binary)
        return &NONE;
    struct fatal_call *call = build_answer(build, ASK_FATAL_CALL, site, sizeof *call, &is_new);
    if (is_new)
        *call = find_call(process, build, return_address - 1, return_address - 1 - site);
    return call;
}
