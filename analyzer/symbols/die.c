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
