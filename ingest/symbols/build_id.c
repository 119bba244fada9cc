#include "ingest/symbols/build_id.h"

#include "base/system/file.h"
#include "base/text.h"

enum { FEWEST_DIGITS = 4, MOST_SEGMENTS = 64, MOST_NOTE_BYTES = 4096 };

bool is_build_id(const char *text)
{
    return text_is_made_of(text, HEX_DIGITS) && strlen(text) >= FEWEST_DIGITS &&
           strlen(text) < BUILD_ID_TEXT_SIZE;
}

bool build_id_read(int fd, char id[BUILD_ID_TEXT_SIZE])
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    uint8_t notes[MOST_NOTE_BYTES];
    *id = '\0';
    if (fd_read_at(fd, &header, sizeof header, 0) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG))
        return false;
    ssize_t got =
        fd_read_at(fd, segments, MIN(header.e_phnum, MOST_SEGMENTS) * sizeof *segments, header.e_phoff);
    for (size_t i = 0; i < MAX(got, 0) / sizeof *segments; i++) {
        const Elf64_Phdr *segment = &segments[i];
        ssize_t size = segment->p_type == PT_NOTE
                           ? fd_read_at(fd, notes, MIN(segment->p_filesz, sizeof notes), segment->p_offset)
                           : 0;
        if (size > 0 && notes_build_id(cursor_over(notes, size), segment->p_align == 8 ? 8 : 4, id))
            break;
    }
    return true;
}
