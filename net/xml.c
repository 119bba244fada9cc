#include "net/xml.h"

#include <libxml/parser.h>

static void ignore(void *context UNUSED, const char *format UNUSED, ...)
{
}

xmlDoc *xml_parse(const char *bytes, size_t size)
{
    xmlSetGenericErrorFunc(NULL, ignore);
    xmlDoc *document = xmlReadMemory(bytes, (int)size, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (document && document->intSubset) {
        xmlFreeDoc(document);
        return NULL;
    }
    return document;
}

static xmlNode *first_named(xmlNode *node, const char *name)
{
    while (node && (node->type != XML_ELEMENT_NODE || strcmp((const char *)node->name, name)))
        node = node->next;
    return node;
}

xmlNode *xml_root(const xmlDoc *document, const char *name)
{
    return document ? first_named(document->children, name) : NULL;
}

xmlNode *xml_child(const xmlNode *parent, const char *name)
{
    return parent ? first_named(parent->children, name) : NULL;
}

xmlNode *xml_next(const xmlNode *node)
{
    return node ? first_named(node->next, (const char *)node->name) : NULL;
}

const char *xml_text(struct arena *arena, const xmlNode *parent, const char *name)
{
    const xmlNode *child = xml_child(parent, name);
    xmlChar *content = child ? xmlNodeGetContent(child) : NULL;
    const char *text = content && *content ? arena_copy(arena, (const char *)content) : NULL;
    xml_free(content);
    return text;
}

void xml_free(void *text)
{
    xmlFreeFunc release;
    if (!xmlMemGet(&release, NULL, NULL, NULL))
        release(text);
}
