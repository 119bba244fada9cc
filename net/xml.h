/* The little that blob services' answers need of libxml2. Names are matched without their namespace. */
#pragma once

#include "base/arena.h"

#include <libxml/tree.h>

DEFINE_GUARD(xmlDoc *, xmlFreeDoc)

/* NULL unless the bytes are well-formed and have no DTD. It loads nothing and prints nothing. */
xmlDoc *xml_parse(const char *bytes, size_t size);
/* The root element, if it has this name. These all pass NULL through. */
xmlNode *xml_root(const xmlDoc *document, const char *name);
xmlNode *xml_child(const xmlNode *parent, const char *name);
/* The next sibling of the same name. */
xmlNode *xml_next(const xmlNode *node);
/* The text of a child; NULL if there is none, or it is empty. */
const char *xml_text(struct arena *arena, const xmlNode *parent, const char *name);

/* In place of xmlFree, which is a variable, and so out of reach in a library that is loaded late. */
void xml_free(void *text);
