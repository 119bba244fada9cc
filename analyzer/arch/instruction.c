#include "analyzer/arch/instruction.h"

#include "analyzer/arch/arch.h"
#include "analyzer/arch/moves.h"

#include <capstone.h>

/* Capstone's tables for other CPUs have 70,000 pointers, and relocating them takes longer than analyzing a
 * core. So its static library is used where there is one, and these definitions keep the linker from taking
 * those tables out of it. Nothing calls them. They must not be weak, or mold takes the tables anyway. */
#define LEAVE_OUT(cpu)                                                   \
    __attribute__((alias("refuse_cpu"))) cs_err cpu##_global_init(void); \
    __attribute__((alias("refuse_cpu"))) cs_err cpu##_option(void)

static cs_err refuse_cpu(void)
{
    return CS_ERR_ARCH;
}

LEAVE_OUT(ARM);
LEAVE_OUT(M68K);
LEAVE_OUT(Mips);
LEAVE_OUT(PPC);
LEAVE_OUT(Sparc);
LEAVE_OUT(SystemZ);
LEAVE_OUT(TMS320C64x);

struct instruction_decoder {
    const struct arch *arch; /* of the open handle; a run seldom mixes architectures */
    csh handle;
    cs_insn *scratch;
};

struct instruction_decoder *decoder_new(void)
{
    return NEW(struct instruction_decoder);
}

static void close_handle(struct instruction_decoder *decoder)
{
    if (!decoder->arch)
        return;
    cs_free(decoder->scratch, 1);
    cs_close(&decoder->handle);
    decoder->arch = NULL;
}

void decoder_free(struct instruction_decoder *decoder)
{
    if (decoder)
        close_handle(decoder);
    free(decoder);
}

static bool open_handle(struct instruction_decoder *decoder, const struct arch *arch)
{
    close_handle(decoder);
    if (cs_open((cs_arch)arch->capstone_arch, (cs_mode)arch->capstone_mode, &decoder->handle) != CS_ERR_OK)
        return false;
    cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->scratch = cs_malloc(decoder->handle);
    decoder->arch = arch;
    return true;
}

bool instruction_decode(struct instruction_decoder *decoder, const struct arch *arch, const uint8_t *bytes,
                        size_t size, uint64_t address, struct instruction *instruction)
{
    if ((decoder->arch != arch && !open_handle(decoder, arch)) ||
        !cs_disasm_iter(decoder->handle, &bytes, &size, &address, decoder->scratch))
        return false;
    const cs_insn *decoded = decoder->scratch;
    *instruction = (struct instruction){.length = decoded->size, .source = NO_REGISTER};
    snprintf(instruction->text, sizeof instruction->text, "%.20s%s%.72s", decoded->mnemonic,
             *decoded->op_str ? " " : "", decoded->op_str);
    arch->describe(decoded, instruction);
    return true;
}

struct moves instruction_moves(struct instruction_decoder *decoder)
{
    cs_regs read, written;
    uint8_t read_count, written_count = 0;
    struct moves moves = {0};
    cs_regs_access(decoder->handle, decoder->scratch, read, &read_count, written, &written_count);
    decoder->arch->describe_moves(decoder->scratch, written, written_count, &moves);
    return moves;
}
