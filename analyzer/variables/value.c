#include "analyzer/variables/value.h"

#include "analyzer/unwind/expression.h"
#include "base/text.h"

#include <inttypes.h>

enum { LONGEST_STRING = 200, MOST_ELEMENTS = 8, MOST_SHOWN_MEMBERS = 24, MOST_VISITS = 4096 };

struct value_writer {
    struct buffer *out;
    struct process *process;
    int visits;
};

/* A part of an object. */
struct value {
    const struct object *object;
    uint64_t offset;
    Dwarf_Die type;
    unsigned first_bit, bits; /* of a bit field */
    bool nested;              /* it is inside a struct or an array, so structs are not opened */
};

static void write_value(struct value_writer *writer, struct value value);

/* If the bytes are not there, it writes why. */
static bool read_bytes(struct value_writer *writer, struct value value, void *out, size_t size)
{
    enum availability found = object_read(writer->process, value.object, value.offset, out, size);
    if (found != VALUE_PRESENT)
        buffer_append_text(writer->out, found == VALUE_NOT_IN_CORE ? "not in the core" : "optimized out");
    return found == VALUE_PRESENT;
}

static void write_character(struct buffer *out, uint8_t byte)
{
    static const char SPECIAL[] = "\"\\\n\t\r", ESCAPES[] = "\"\\ntr";
    const char *special = byte ? strchr(SPECIAL, byte) : NULL;
    if (special)
        buffer_printf(out, "\\%c", ESCAPES[special - SPECIAL]);
    else
        buffer_printf(out, byte < ' ' || byte > '~' ? "\\x%02x" : "%c", byte);
}

/* At most `length` characters; a C string ends at its NUL. */
static void write_string(struct value_writer *writer, struct value value, uint64_t length, bool ends_at_nul)
{
    char text[LONGEST_STRING];
    size_t size = 0;
    bool whole = false;
    if (length && !read_bytes(writer, value, text, 1))
        return;
    while (!whole && size < MIN(length, sizeof text) &&
           object_read(writer->process, value.object, value.offset + size, &text[size], 1) == VALUE_PRESENT) {
        whole = ends_at_nul && !text[size];
        size += !whole;
    }
    buffer_append_text(writer->out, "\"");
    for (size_t at = 0, step; at < size; at += MAX(step, 1)) {
        uint32_t code_point;
        step = utf8_character(text + at, size - at, &code_point);
        if (step > 1)
            buffer_append(writer->out, text + at, step);
        else
            write_character(writer->out, (uint8_t)text[at]);
    }
    buffer_append_text(writer->out, whole || size == length ? "\"" : "\"...");
}

static uint64_t encoding_of(Dwarf_Die type)
{
    uint64_t encoding = 0;
    if (!die_number(type, DW_AT_encoding, &encoding))
        die_number(type_of(type), DW_AT_encoding, &encoding);
    return encoding;
}

static bool is_character(Dwarf_Die type)
{
    return die_tag(type) == DW_TAG_base_type &&
           (encoding_of(type) == DW_ATE_signed_char || encoding_of(type) == DW_ATE_unsigned_char);
}

static void write_enumerator(struct buffer *out, Dwarf_Die type, uint64_t number)
{
    unsigned bits = 8 * (unsigned)type_size(type);
    uint64_t constant;
    FOR_EACH_CHILD (child, type)
        if (die_name(child) && die_number(child, DW_AT_const_value, &constant) &&
            !integer_of_width(constant - number, bits, false)) {
            buffer_printf(out, " (%.100s)", die_name(child));
            return;
        }
}

static void write_integer(struct value_writer *writer, struct value value, size_t size)
{
    uint64_t encoding = encoding_of(value.type), number = 0;
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    if (!read_bytes(writer, value, &number, value.bits ? (value.first_bit + value.bits + 7) / 8 : size))
        return;
    number = integer_of_width(number >> value.first_bit, value.bits ?: 8 * (unsigned)size, is_signed);
    buffer_printf(writer->out, is_signed ? "%" PRId64 : "%" PRIu64, number);
    if (die_tag(value.type) == DW_TAG_enumeration_type)
        write_enumerator(writer->out, value.type, number);
    else if (encoding == DW_ATE_boolean && number <= 1)
        buffer_append_text(writer->out, number ? " (true)" : " (false)");
    else if (is_character(value.type) && number >= ' ' && number <= '~')
        buffer_printf(writer->out, " '%c'", (int)number);
}

static void write_scalar(struct value_writer *writer, struct value value)
{
    uint64_t size = type_size(value.type), encoding = encoding_of(value.type), halves[2];
    float single;
    double real;
    if (encoding == DW_ATE_float && size == sizeof single) {
        if (read_bytes(writer, value, &single, size))
            buffer_printf(writer->out, "%.9g", (double)single);
    } else if (encoding == DW_ATE_float && size == sizeof real) {
        if (read_bytes(writer, value, &real, size))
            buffer_printf(writer->out, "%.17g", real);
    } else if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float || !size ||
               size > sizeof halves) {
        buffer_append_text(writer->out, "{...}");
    } else if (size <= sizeof *halves) {
        write_integer(writer, value, size);
    } else if (read_bytes(writer, value, halves, sizeof halves)) {
        buffer_printf(writer->out, "0x%016" PRIx64 "%016" PRIx64, halves[1], halves[0]);
    }
}

static bool is_std_string(Dwarf_Die type)
{
    return text_starts_with(die_name(type), "basic_string<char,");
}

static void write_pointer(struct value_writer *writer, struct value value)
{
    struct object target = {.in_memory = true};
    if (!read_bytes(writer, value, &target.address, sizeof target.address))
        return;
    buffer_printf(writer->out, "0x%" PRIx64, target.address);
    struct value pointee = {&target, .type = type_of(value.type)};
    const char *function =
        die_tag(pointee.type) == DW_TAG_subroutine_type ? code_name(writer->process, target.address) : NULL;
    bool is_text = is_character(pointee.type) && !type_is_reference(value.type);
    bool opens = !value.nested && (type_is_reference(value.type) || is_std_string(pointee.type) ||
                                   (type_is_record(pointee.type) && type_size(pointee.type)));
    if (function) {
        buffer_printf(writer->out, " <%.200s>", function);
    } else if (target.address && (is_text || opens)) {
        uint8_t first;
        bool is_there = memory_read(writer->process, target.address, &first, 1);
        buffer_append_text(writer->out, " ");
        if (!is_there)
            buffer_append_text(writer->out, memory_allows(writer->process, target.address, 0)
                                                ? "(not in the core)"
                                                : "(not mapped)");
        else if (is_text)
            write_string(writer, pointee, UINT64_MAX, true);
        else
            write_value(writer, pointee);
    }
}

static bool has_member(Dwarf_Die type, const char *name)
{
    FOR_EACH_CHILD (child, type)
        if (text_equal(die_name(child), name))
            return true;
    return false;
}

/* clang leaves out the members of libstdc++'s string, so the layouts are written down here. libstdc++ has a
 * pointer and a length, or in its old form a pointer alone. libc++ keeps a short string in place. */
static void write_std_string(struct value_writer *writer, struct value value)
{
    uint64_t words[3] = {0};
    bool is_libcxx = has_member(value.type, "__r_") || has_member(value.type, "__rep_");
    bool has_length = type_size(value.type) > sizeof *words;
    if (!read_bytes(writer, value, words, is_libcxx ? sizeof words : (1 + has_length) * sizeof *words))
        return;
    struct object text = {.in_memory = true, .address = is_libcxx ? words[2] : words[0]};
    if (is_libcxx && !(words[0] & 1)) {
        value.offset++;
        write_string(writer, value, MIN((words[0] & 0xff) >> 1, sizeof words - 1), false);
    } else {
        write_string(writer, (struct value){&text}, has_length ? words[1] : UINT64_MAX, !has_length);
    }
}

/* The members of base classes and of anonymous structs count as the record's own. */
static void write_members(struct value_writer *writer, struct value value, size_t *shown, int depth)
{
    struct type_member member;
    FOR_EACH_CHILD (child, depth < MOST_TYPE_DEPTH ? value.type : (Dwarf_Die){0}) {
        if (*shown > MOST_SHOWN_MEMBERS || writer->visits++ > MOST_VISITS)
            return;
        if (!type_member_read(child, &member) || text_starts_with(member.name, "_vptr"))
            continue;
        struct value part = {
            value.object, value.offset + member.offset, member.type, member.first_bit, member.bits, true};
        /* A library's class holds what matters, such as a smart pointer's target, several levels down. */
        if (type_is_record(member.type) && (!member.name || name_is_reserved(member.name))) {
            write_members(writer, part, shown, depth + 1);
        } else if (member.name && ++*shown > MOST_SHOWN_MEMBERS) {
            buffer_append_text(writer->out, ", ...");
        } else if (member.name) {
            buffer_printf(writer->out, "%s%.100s = ", *shown > 1 ? ", " : "", member.name);
            write_value(writer, part);
        }
    }
}

static void write_record(struct value_writer *writer, struct value value)
{
    size_t shown = 0;
    if (is_std_string(value.type)) {
        write_std_string(writer, value);
    } else if (value.nested || !type_size(value.type)) {
        buffer_append_text(writer->out, "{...}");
    } else {
        buffer_append_text(writer->out, "{");
        write_members(writer, value, &shown, 0);
        buffer_append_text(writer->out, "}");
    }
}

static void write_array(struct value_writer *writer, struct value value)
{
    uint64_t lengths[MOST_DIMENSIONS];
    struct value element = {value.object, value.offset, type_of(value.type), .nested = true};
    bool is_flat = type_dimensions(value.type, lengths) == 1 && lengths[0];
    if (is_flat && is_character(element.type)) {
        write_string(writer, element, lengths[0], true);
    } else if (!is_flat || value.nested || type_is_record(element.type)) {
        buffer_append_text(writer->out, "{...}");
    } else {
        for (size_t i = 0; i < MIN(lengths[0], MOST_ELEMENTS);
             i++, element.offset += type_size(element.type)) {
            buffer_append_text(writer->out, i ? ", " : "{");
            write_value(writer, element);
        }
        buffer_append_text(writer->out, lengths[0] > MOST_ELEMENTS ? ", ...}" : "}");
    }
}

static void write_value(struct value_writer *writer, struct value value)
{
    int tag = writer->visits++ < MOST_VISITS && !writer->out->overflowed ? die_tag(value.type) : 0;
    if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type)
        write_scalar(writer, value);
    else if (tag == DW_TAG_array_type)
        write_array(writer, value);
    else if (tag && type_is_pointer(value.type))
        write_pointer(writer, value);
    else if (tag && type_is_record(value.type))
        write_record(writer, value);
    else
        buffer_append_text(writer->out, "{...}");
}

void value_append(struct buffer *out, struct process *process, const struct object *object, Dwarf_Die type)
{
    static const uint8_t NOTHING[MOST_PIECED_BYTES] = {VALUE_OPTIMIZED_OUT};
    if (!object->in_memory && !memcmp(object->availability, NOTHING, sizeof NOTHING))
        buffer_append_text(out, "optimized out");
    else
        write_value(&(struct value_writer){out, process}, (struct value){object, .type = type});
}
