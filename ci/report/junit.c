#include "ci/report/junit.h"

#include "base/system/file.h"
#include "base/unprintable.h"
#include "net/xml.h"

#include <fcntl.h>
#include <inttypes.h>

/* XML cannot hold most control characters, even escaped. */
static void set_attribute(xmlNode *node, const char *name, const char *value)
{
    GUARD(buffer_release) struct buffer safe = {.limit = MIB};
    append_printable_text(&safe, value);
    xmlNewProp(node, (const xmlChar *)name, (const xmlChar *)buffer_text(&safe));
}

static void set_count(xmlNode *node, const char *name, size_t count)
{
    GUARD(free) char *text = must_format("%zu", count);
    set_attribute(node, name, text);
}

static xmlNode *add_element(xmlNode *parent, const char *name, const char *text)
{
    return xmlNewTextChild(parent, NULL, (const xmlChar *)name, (const xmlChar *)text);
}

static xmlNode *add_case(xmlNode *suite, const char *program, const char *name)
{
    xmlNode *test = add_element(suite, "testcase", NULL);
    set_attribute(test, "classname", program ?: "epicore");
    set_attribute(test, "name", name);
    set_attribute(test, "time", "0");
    return test;
}

static const char *element_for(enum standing standing)
{
    return standing == STANDING_ERROR ? "error" : standing < STANDING_ERROR ? "failure" : "skipped";
}

static void add_entry(xmlNode *suite, const struct job_entry *entry)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    append_printable_text(&text, entry->verdict);
    buffer_printf(&text, "\n%s", entry->stack ?: "");
    if (entry->count > 1)
        buffer_printf(&text, "%" PRId64 " times\n", entry->count);
    append_printable_text(&text, entry->url ?: "");
    xmlNode *outcome = add_element(add_case(suite, entry->program, entry->title),
                                   element_for(entry->standing), buffer_text(&text));
    GUARD(free) char *message = must_format("%s: %s", standing_name(entry->standing), entry->verdict);
    set_attribute(outcome, "message", message);
    if (entry->standing <= STANDING_ERROR)
        set_attribute(outcome, "type", standing_name(entry->standing));
}

bool junit_write(const struct job_entries *entries, const char *path, struct error *error)
{
    GUARD(xmlFreeDoc) xmlDoc *document = xmlNewDoc((const xmlChar *)"1.0");
    xmlNode *root = xmlNewNode(NULL, (const xmlChar *)"testsuites"),
            *suite = add_element(root, "testsuite", NULL);
    xmlDocSetRootElement(document, root);
    size_t errors = 0, failures = 0;
    FOR_EACH (entry, &entries->list) {
        add_entry(suite, *entry);
        errors += (*entry)->standing == STANDING_ERROR;
        failures += (*entry)->standing < STANDING_ERROR;
    }
    /* Some readers refuse a report without tests. */
    if (!entries->list.count)
        add_case(suite, NULL, "no crashes");
    set_attribute(suite, "name", "epicore");
    set_count(suite, "tests", MAX(entries->list.count, 1));
    set_count(suite, "failures", failures);
    set_count(suite, "errors", errors);
    set_count(suite, "skipped", entries->list.count - failures - errors);

    xmlChar *bytes = NULL;
    int size = 0;
    xmlDocDumpFormatMemoryEnc(document, &bytes, &size, "UTF-8", true);
    /* Not by renaming, which would replace a link or a device. */
    GUARD(close) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool written = (bytes && fd >= 0 && fd_write_all(fd, bytes, (size_t)size)) ||
                   failure_errno(error, "cannot write %s", path);
    xml_free(bytes);
    return written;
}
