#include "analyzer/runtimes/python/layout.h"

// clang-format off
static const struct python_layout RELEASES[] = {
    {9, .runtime = {32}, .interpreter = {0, 8, 16}, .gil = {352, 8, 16},
     .thread = {.pthread = 176, .frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104},
     .code = {.name = 112, .file = 104, .lines = 120, .first_line = 40},
     .string = {16, 32, 48, 72}, .bytes = {16, 32}},
    {10, .runtime = {32}, .interpreter = {0, 8, 16}, .gil = {352, 8, 16},
     .thread = {.pthread = 176, .frame = 24, .c_frame = 48}, .c_frame = {.previous = 8},
     .frame = {.previous = 24, .code = 32, .instruction = 96},
     .code = {.name = 112, .file = 104, .lines = 120, .first_line = 40},
     .string = {16, 32, 48, 72}, .bytes = {16, 32}},
    {11, .runtime = {40}, .interpreter = {0, 16, 40}, .gil = {360, 8, 16},
     .thread = {.pthread = 152, .c_frame = 56}, .c_frame = {.previous = 16, .frame = 8},
     .frame = {.previous = 48, .code = 32, .instruction = 56, .is_entry = 68},
     .code = {.name = 128, .file = 112, .lines = 136, .first_line = 72, .instructions = 184},
     .string = {16, 32, 48, 72}, .bytes = {16, 32}},
    {12, .runtime = {40}, .interpreter = {0, 72, 96}, .gil = {384, 8, 16},
     .thread = {.pthread = 136, .c_frame = 56}, .c_frame = {.previous = 8, .frame = 0},
     .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70},
     .code = {.name = 128, .file = 112, .lines = 136, .first_line = 68, .instructions = 192},
     .string = {16, 32, 40, 56}, .bytes = {16, 32}},
};

/* _Py_DebugOffsets is a row of words that grows with each release. So here a layout holds the index of the word
 * that has each offset; 0 stands for a field that the release lacks. */
static const struct python_layout OFFSET_WORDS[] = {
    {13, .runtime = {5}, .interpreter = {8, 9}, .gil = {14, 18, 17},
     .thread = {.pthread = 24, .frame = 23},
     .frame = {.previous = 29, .code = 30, .instruction = 31, .owner = 33},
     .code = {.name = 37, .file = 35, .lines = 38, .first_line = 39, .instructions = 43},
     .string = {69, 68, 70, 70}, .bytes = {65, 66}},
    {14, .runtime = {5}, .interpreter = {8, 9}, .gil = {15, 19, 18},
     .thread = {.pthread = 27, .frame = 26},
     .frame = {.previous = 32, .code = 33, .instruction = 34, .owner = 36, .copy_index = 38},
     .code = {.name = 42, .file = 40, .lines = 43, .first_line = 44, .instructions = 48, .copies = 49},
     .string = {79, 78, 80, 80}, .bytes = {75, 76}},
};
// clang-format on

enum { COOKIE_WORD, VERSION_WORD, FREE_THREADED_WORD, OFFSET_WORD_COUNT = 81 };

bool python_layout_of_release(int minor, struct python_layout *layout)
{
    for (size_t i = 0; i < COUNT_OF(RELEASES); i++)
        if (RELEASES[i].minor == minor) {
            *layout = RELEASES[i];
            return true;
        }
    return false;
}

static void look_up_offsets(struct python_layout *layout, const uint64_t *words)
{
    enum { UTF8_CACHE_SIZE = 16 };
    for (size_t at = offsetof(struct python_layout, runtime); at < sizeof *layout; at += sizeof *words) {
        uint64_t *field = (uint64_t *)((char *)layout + at);
        *field = *field ? words[*field] : 0;
    }
    layout->free_threaded = words[FREE_THREADED_WORD];
    layout->string.wide_data += UTF8_CACHE_SIZE;
    /* The offsets describe the interpreter's own GIL, whose struct starts one word before its holder. */
    uint64_t own_gil = layout->gil.holder - 8;
    layout->gil.holder -= own_gil;
    layout->gil.locked -= own_gil;
}

bool python_layout_from_runtime(struct runtime_reader reader, uint64_t runtime, struct python_layout *layout)
{
    enum { RELEASE_CANDIDATE = 0xc };
    uint64_t words[OFFSET_WORD_COUNT];
    if (!memory_word(reader.process, runtime, words) || memcmp(&words[COOKIE_WORD], "xdebugpy", 8) ||
        !reader_bytes(reader, runtime, words, sizeof words) ||
        (words[VERSION_WORD] >> 4 & 15) < RELEASE_CANDIDATE)
        return false;
    for (size_t i = 0; i < COUNT_OF(OFFSET_WORDS); i++)
        if (words[VERSION_WORD] >> 16 == (3U << 8 | (unsigned)OFFSET_WORDS[i].minor)) {
            *layout = OFFSET_WORDS[i];
            look_up_offsets(layout, words);
            return true;
        }
    return false;
}
