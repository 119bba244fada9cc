#include "analyzer/variables/types.h"

#include "analyzer/symbols/die.h"
#include "base/text.h"

Dwarf_Die die_reference(Dwarf_Die die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Die target;
    if (!die.addr || !die_referred_to(die_attribute(&die, attribute, &found), &target))
        return (Dwarf_Die){0};
    return target;
}

int die_tag(Dwarf_Die die)
{
    return die.addr ? dwarf_tag(&die) : 0;
}

const char *die_name(Dwarf_Die die)
{
    return die.addr ? die_text(&die, DW_AT_name) : NULL;
}

bool die_number(Dwarf_Die die, unsigned attribute, uint64_t *number)
{
    Dwarf_Attribute found;
    return die.addr && !dwarf_formudata(die_attribute(&die, attribute, &found), number);
}

Dwarf_Die die_first_child(Dwarf_Die parent)
{
    Dwarf_Die child;
    return parent.addr && !dwarf_child(&parent, &child) ? child : (Dwarf_Die){0};
}

/* A sibling that lies no further on would make a loop. */
Dwarf_Die die_next(Dwarf_Die die)
{
    Dwarf_Die next;
    return !dwarf_siblingof(&die, &next) && next.addr > die.addr ? next : (Dwarf_Die){0};
}

static const char *qualifier_of(int tag)
{
    // clang-format off
    switch (tag) {
    case DW_TAG_const_type: return "const";
    case DW_TAG_volatile_type: return "volatile";
    case DW_TAG_restrict_type: return "restrict";
    case DW_TAG_atomic_type: return "_Atomic";
    default: return NULL;
    }
    // clang-format on
}

Dwarf_Die type_of(Dwarf_Die die)
{
    Dwarf_Die type = die_reference(die, DW_AT_type);
    for (int depth = 0; type.addr && depth < MOST_TYPE_DEPTH; depth++) {
        if (dwarf_hasattr(&type, DW_AT_signature))
            type = die_reference(type, DW_AT_signature);
        else if (die_tag(type) == DW_TAG_typedef || qualifier_of(die_tag(type)))
            type = die_reference(type, DW_AT_type);
        else
            return type;
    }
    return (Dwarf_Die){0};
}

uint64_t type_size(Dwarf_Die type)
{
    uint64_t elements = 1, size = 0, lengths[MOST_DIMENSIONS];
    for (int depth = 0; die_tag(type) == DW_TAG_array_type && depth < MOST_TYPE_DEPTH; depth++) {
        for (size_t i = 0, count = type_dimensions(type, lengths); i < count; i++)
            elements = MIN(elements * lengths[i], UINT32_MAX);
        type = type_of(type);
    }
    if (!die_number(type, DW_AT_byte_size, &size) && type_is_pointer(type))
        size = sizeof(uint64_t);
    return size < UINT32_MAX && elements * size < UINT32_MAX ? elements * size : 0;
}

bool type_is_record(Dwarf_Die type)
{
    int tag = die_tag(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool type_is_reference(Dwarf_Die type)
{
    return die_tag(type) == DW_TAG_reference_type || die_tag(type) == DW_TAG_rvalue_reference_type;
}

bool type_is_pointer(Dwarf_Die type)
{
    return die_tag(type) == DW_TAG_pointer_type || type_is_reference(type);
}

/* Before DWARF 4, a bit field is counted from the high end of the word that holds it. */
static bool place_bit_field(Dwarf_Die child, uint64_t bits, struct type_member *member)
{
    uint64_t first = 0, from_top;
    if (!die_number(child, DW_AT_data_bit_offset, &first) && die_number(child, DW_AT_bit_offset, &from_top))
        first = 8 * type_size(member->type) - from_top - bits;
    member->offset += first / 8;
    member->first_bit = first % 8;
    member->bits = (unsigned)bits;
    return bits && bits <= 64 - member->first_bit && member->offset <= UINT32_MAX;
}

bool type_member_read(Dwarf_Die child, struct type_member *member)
{
    int tag = die_tag(child);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_hasattr(&child, DW_AT_declaration))
        return false;
    *member = (struct type_member){die_name(child), type_of(child)};
    /* The place of a virtual base is an expression. */
    if (dwarf_hasattr(&child, DW_AT_data_member_location) &&
        !die_number(child, DW_AT_data_member_location, &member->offset))
        return false;
    uint64_t bits;
    return die_number(child, DW_AT_bit_size, &bits) ? place_bit_field(child, bits, member)
                                                    : member->offset <= UINT32_MAX;
}

size_t type_dimensions(Dwarf_Die array, uint64_t lengths[MOST_DIMENSIONS])
{
    size_t count = 0;
    FOR_EACH_CHILD (range, array) {
        if (die_tag(range) != DW_TAG_subrange_type || count == MOST_DIMENSIONS)
            break;
        uint64_t length = 0;
        if (!die_number(range, DW_AT_count, &length) && die_number(range, DW_AT_upper_bound, &length))
            length++;
        lengths[count++] = length <= UINT32_MAX ? length : 0;
    }
    return count;
}

bool name_is_reserved(const char *name)
{
    return text_starts_with(name, "__") || text_starts_with(name, "_M_");
}

static void append_type(struct buffer *out, Dwarf_Die type, int depth);

static void append_named(struct buffer *out, Dwarf_Die type)
{
    enum { LONGEST_NAME = 200 };
    if (dwarf_hasattr(&type, DW_AT_signature))
        type = die_reference(type, DW_AT_signature);
    if (die_tag(type) == DW_TAG_structure_type && !die_name(type))
        buffer_append_text(out, "struct ");
    buffer_printf(out, "%.*s", LONGEST_NAME, die_name(type) ?: "{...}");
}

static void append_array(struct buffer *out, Dwarf_Die array, int depth)
{
    uint64_t lengths[MOST_DIMENSIONS];
    append_type(out, die_reference(array, DW_AT_type), depth);
    for (size_t i = 0, count = type_dimensions(array, lengths); i < count; i++)
        buffer_printf(out, "[%.0zu]", (size_t)lengths[i]);
}

static void append_pointer(struct buffer *out, Dwarf_Die pointer, int depth)
{
    Dwarf_Die target = die_reference(pointer, DW_AT_type);
    const char *mark = die_tag(pointer) == DW_TAG_pointer_type ? "*" : "&";
    if (die_tag(target) == DW_TAG_subroutine_type) {
        append_type(out, die_reference(target, DW_AT_type), depth);
        buffer_printf(out, " (%s)(...)", mark);
        return;
    }
    append_type(out, target, depth);
    buffer_printf(out, "%s%s%s", text_ends_with(buffer_text(out), "*") ? "" : " ", mark,
                  die_tag(pointer) == DW_TAG_rvalue_reference_type ? "&" : "");
}

static void append_type(struct buffer *out, Dwarf_Die type, int depth)
{
    const char *qualifier = qualifier_of(die_tag(type));
    Dwarf_Die inner = die_reference(type, DW_AT_type);
    if (!type.addr || depth++ > MOST_TYPE_DEPTH) {
        buffer_append_text(out, type.addr ? "..." : "void");
    } else if (qualifier && type_is_pointer(inner)) {
        append_type(out, inner, depth);
        buffer_append_text(out, qualifier);
    } else if (qualifier) {
        /* An array's qualifier is on its elements too. */
        if (die_tag(inner) != DW_TAG_array_type)
            buffer_printf(out, "%s ", qualifier);
        append_type(out, inner, depth);
    } else if (type_is_pointer(type)) {
        append_pointer(out, type, depth);
    } else if (die_tag(type) == DW_TAG_array_type) {
        append_array(out, type, depth);
    } else {
        append_named(out, type);
    }
}

void type_append_name(struct buffer *out, Dwarf_Die variable)
{
    append_type(out, die_reference(variable, DW_AT_type), 0);
}
