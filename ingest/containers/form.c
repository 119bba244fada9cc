#include "ingest/containers/form.h"

#include <elf.h>

// clang-format off
#define MAGIC(form, offset, bytes) {form, offset, bytes, sizeof(bytes) - 1}
// clang-format on

static const struct {
    enum form form;
    size_t offset;
    const char *bytes;
    size_t size;
} MAGICS[] = {
    MAGIC(FORM_ZSTD, 0, "\x28\xb5\x2f\xfd"),
    MAGIC(FORM_ZSTD, 0, "\x50\x2a\x4d\x18"), /* the skippable frame that pzstd starts with */
    MAGIC(FORM_GZIP, 0, "\x1f\x8b\x08"),
    MAGIC(FORM_LZ4, 0, "\x04\x22\x4d\x18"),
    MAGIC(FORM_LZ4, 0, "\x02\x21\x4c\x18"),
    MAGIC(FORM_XZ, 0, "\xfd\x37zXZ\0"),
    MAGIC(FORM_BZIP2, 4, "1AY&SY"),
    MAGIC(FORM_ZIP, 0, "PK\3\4"),
    MAGIC(FORM_TAR, 257, "ustar"),
    MAGIC(FORM_APPORT, 0, "ProblemType: "),
    MAGIC(FORM_DEB, 0, "!<arch>\ndebian-binary"),
    MAGIC(FORM_RPM, 0, "\xed\xab\xee\xdb"),
    MAGIC(FORM_CPIO, 0, "070701"),
    MAGIC(FORM_CPIO, 0, "070702"),
};

static enum form elf_form(struct block head)
{
    /* One that ends before its type may be a core that was cut, which must not go unnoticed. */
    if (head.size < EI_NIDENT + 2)
        return FORM_CORE;
    const uint8_t *field = head.bytes + EI_NIDENT;
    unsigned type = head.bytes[EI_DATA] == ELFDATA2MSB ? field[0] << 8 | field[1] : field[1] << 8 | field[0];
    return type == ET_CORE ? FORM_CORE : type == ET_EXEC || type == ET_DYN ? FORM_BINARY : FORM_OTHER;
}

enum form form_of(struct block head)
{
    if (head.size >= SELFMAG && !memcmp(head.bytes, ELFMAG, SELFMAG))
        return elf_form(head);
    for (size_t i = 0; i < COUNT_OF(MAGICS); i++)
        if (head.size >= MAGICS[i].offset + MAGICS[i].size &&
            !memcmp(head.bytes + MAGICS[i].offset, MAGICS[i].bytes, MAGICS[i].size))
            return MAGICS[i].form;
    return FORM_OTHER;
}

bool is_symbol_file(struct block head)
{
    return head.size >= SELFMAG && !memcmp(head.bytes, ELFMAG, SELFMAG) && elf_form(head) != FORM_CORE;
}

const char *form_name(enum form form)
{
    static const char *const NAMES[FORM_COUNT] = {"other", "core", "binary", "zstd",   "gzip", "lz4", "xz",
                                                  "bzip2", "tar",  "zip",    "apport", "deb",  "rpm", "cpio"};
    return NAMES[form];
}
