#include "unit.h"

#include "ingest/containers/apport.h"
#include "ingest/containers/decompress.h"

#include <lz4frame.h>
#include <openssl/evp.h>
#include <zlib.h>
#include <zstd.h>

enum { MOST_BYTES = 400000, ROUNDS = 40 };

/* Gives its bytes in blocks of random sizes, as a network does. */
struct ragged {
    struct stream stream;
    struct block left;
    unsigned seed;
};

static struct block produce_ragged(struct stream *stream)
{
    struct ragged *ragged = (struct ragged *)stream;
    size_t wanted = 1 + rand_r(&ragged->seed) % (rand_r(&ragged->seed) % 2 ? 9 : 90000);
    struct block block = {ragged->left.bytes, MIN(ragged->left.size, wanted)};
    ragged->left = (struct block){block.bytes + block.size, ragged->left.size - block.size};
    return block.size ? block : stream_end(stream, STREAM_ENDED);
}

static struct stream *ragged_over(const void *bytes, size_t size, unsigned seed)
{
    struct ragged *ragged = NEW(struct ragged);
    *ragged = (struct ragged){{produce_ragged}, {bytes, size}, seed};
    return &ragged->stream;
}

/* Some sizes are whole multiples of the decoders' own blocks. */
static size_t fill(uint8_t *bytes, unsigned seed)
{
    size_t size =
        seed % 4 ? 1 + (size_t)rand_r(&seed) % (seed % 2 ? 900 : MOST_BYTES) : 128 * KIB * (1 + seed % 3);
    for (size_t i = 0; i < size; i++)
        bytes[i] = i / 5000 % 2 ? 0 : (uint8_t)rand_r(&seed);
    return size;
}

static void assert_gives(struct stream *stream, const uint8_t *expected, size_t size)
{
    GUARD(buffer_release) struct buffer all = {.limit = MIB};
    struct block head = stream_peek(stream);
    assert_true(head.size >= MIN(size, STREAM_PEEK));
    assert_memory_equal(head.bytes, expected, MIN(size, STREAM_PEEK));
    assert_true(stream_collect(stream, &all));
    assert_int_equal(stream->state, STREAM_ENDED);
    assert_int_equal(all.size, size);
    assert_memory_equal(all.data, expected, size);
}

static const enum form FORMS[] = {FORM_ZSTD, FORM_GZIP, FORM_LZ4};
static uint8_t plain[MOST_BYTES], packed[2 * MOST_BYTES];

static size_t pack(enum form form, size_t size)
{
    uLongf room = sizeof packed;
    if (form == FORM_ZSTD)
        return ZSTD_compress(packed, room, plain, size, 1);
    if (form == FORM_LZ4)
        return LZ4F_compressFrame(packed, room, plain, size,
                                  &(LZ4F_preferences_t){.frameInfo.blockSizeID = LZ4F_max256KB});
    assert_int_equal(compress2(packed, &room, plain, size, 1), Z_OK);
    return room;
}

TEST(decoding_does_not_depend_on_where_the_blocks_end)
{
    for (unsigned seed = 0; seed < COUNT_OF(FORMS) * ROUNDS; seed++) {
        enum form form = FORMS[seed / ROUNDS];
        size_t size = fill(plain, seed);
        GUARD(stream_free) struct stream *input = ragged_over(packed, pack(form, size), seed);
        GUARD(stream_free) struct stream *output = decompress(input, form);
        assert_gives(output, plain, size);
    }
}

TEST(a_stream_that_is_cut_anywhere_says_so_and_gives_only_true_bytes)
{
    for (unsigned seed = 0; seed < COUNT_OF(FORMS) * ROUNDS; seed++) {
        enum form form = FORMS[seed / ROUNDS];
        unsigned draw = seed;
        size_t whole = pack(form, fill(plain, seed));
        GUARD(stream_free)
        struct stream *input = ragged_over(packed, seed % 5 ? rand_r(&draw) % whole : whole - 1, seed);
        GUARD(stream_free) struct stream *output = decompress(input, form);
        GUARD(buffer_release) struct buffer all = {.limit = MIB};
        assert_true(stream_collect(output, &all));
        assert_int_equal(output->state, STREAM_CUT);
        assert_memory_equal(buffer_text(&all), plain, all.size);
    }
}

TEST(an_apport_core_is_the_same_with_lines_of_any_length)
{
    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        GUARD(buffer_release) struct buffer report = {.limit = 16 * MIB};
        size_t size = fill(plain, seed);
        unsigned draw = seed;
        buffer_append_text(&report, "ProblemType: Crash\nCoreDump: base64\n");
        for (size_t at = 0, line; at < size; at += line) {
            line = 1 + rand_r(&draw) % (seed % 3 ? 200 : 200000);
            line = MIN(line, size - at);
            EVP_EncodeBlock(packed, plain + at, (int)line);
            buffer_printf(&report, " %s%s", packed, seed % 2 ? "\n" : "\r\n");
        }
        GUARD(stream_free) struct stream *input = ragged_over(report.data, report.size, seed);
        GUARD(facts_release) struct facts facts = {0};
        GUARD(stream_free) struct stream *core = apport_core(input, &facts);
        assert_gives(core, plain, size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decoding_does_not_depend_on_where_the_blocks_end),
        cmocka_unit_test(a_stream_that_is_cut_anywhere_says_so_and_gives_only_true_bytes),
        cmocka_unit_test(an_apport_core_is_the_same_with_lines_of_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
