#include "analyzer/arch/instruction.h"

#include "analyzer/arch/arch.h"
#include "analyzer/arch/instruction_set.h"

struct instruction_decoder {
    const struct instruction_set *set; /* of the open state; a run seldom mixes architectures */
    void *state;
};

struct instruction_decoder *decoder_new(void)
{
    return NEW(struct instruction_decoder);
}

static void close_state(struct instruction_decoder *decoder)
{
    if (decoder->state)
        decoder->set->close(decoder->state);
}

void decoder_free(struct instruction_decoder *decoder)
{
    if (decoder)
        close_state(decoder);
    free(decoder);
}

bool instruction_decode(struct instruction_decoder *decoder, const struct arch *arch, const uint8_t *bytes,
                        size_t size, uint64_t address, struct instruction *instruction)
{
    if (decoder->set != arch->instructions) {
        close_state(decoder);
        *decoder = (struct instruction_decoder){arch->instructions, arch->instructions->open()};
    }
    struct instruction decoded = {.source = NO_REGISTER};
    if (!decoder->state || !decoder->set->decode(decoder->state, bytes, size, address, &decoded))
        return false;
    *instruction = decoded;
    return true;
}

const char *instruction_text(const struct instruction_decoder *decoder, char text[INSTRUCTION_TEXT_SIZE])
{
    *text = 0;
    decoder->set->text(decoder->state, text);
    return text;
}

struct moves instruction_moves(const struct instruction_decoder *decoder)
{
    struct moves moves = {0};
    decoder->set->moves(decoder->state, &moves);
    return moves;
}
