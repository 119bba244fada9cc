#include "analyzer/symbols/die.h"

#include <dwarf.h>

bool die_referred_to(const Dwarf_Attribute *attribute, Dwarf_Die *target)
{
    if (!attribute)
        return false;
    /* GNU's older form has the same encoding and meaning. */
    Dwarf_Attribute reference = *attribute;
    if (reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8)
        reference.form = DW_FORM_GNU_ref_alt;
    return dwarf_formref_die(&reference, target);
}

bool die_follow_origin(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    return die_referred_to(dwarf_attr(die, DW_AT_abstract_origin, &attribute), die) ||
           die_referred_to(dwarf_attr(die, DW_AT_specification, &attribute), die);
}

Dwarf_Attribute *die_attribute(const Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute)
{
    Dwarf_Die holder = *die;
    for (int hops = 0; !dwarf_attr(&holder, name, attribute); hops++)
        if (hops == MOST_ORIGINS || !die_follow_origin(&holder))
            return NULL;
    return attribute;
}

const char *die_text(const Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(die_attribute(die, name, &attribute));
}

static bool find_call_site(Dwarf_Die *scope, uint64_t returns_to, int depth, Dwarf_Die *site)
{
    enum { MOST_DEPTH = 64 };
    Dwarf_Die child;
    if (depth == MOST_DEPTH || dwarf_child(scope, &child))
        return false;
    do {
        int tag = dwarf_tag(&child);
        Dwarf_Attribute attribute;
        Dwarf_Addr address;
        unsigned name = tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
        bool is_call = tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site;
        if (is_call && !dwarf_formaddr(dwarf_attr(&child, name, &attribute), &address) &&
            address == returns_to) {
            *site = child;
            return true;
        }
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            find_call_site(&child, returns_to, depth + 1, site))
            return true;
    } while (!dwarf_siblingof(&child, &child));
    return false;
}

Dwarf_Die die_call_site(Dwarf_Die function, uint64_t returns_to)
{
    Dwarf_Die site = {0};
    find_call_site(&function, returns_to, 0, &site);
    return site;
}
