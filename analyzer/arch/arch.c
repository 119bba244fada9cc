#include "analyzer/arch/arch.h"

#include "base/text.h"

#include <elf.h>

enum { MACHINE_LOONGARCH = 258 }; /* newer than some elf.h */

static const struct arch *const ALL[] = {&ARCH_X86_64, &ARCH_AARCH64};

const struct arch *arch_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(ALL); i++)
        if (text_equal(ALL[i]->name, name))
            return ALL[i];
    return NULL;
}

const struct arch *arch_for_machine(unsigned machine)
{
    for (size_t i = 0; i < COUNT_OF(ALL); i++)
        if (ALL[i]->machine == machine)
            return ALL[i];
    return NULL;
}

const char *machine_name(unsigned machine, bool is_64_bit)
{
    static const struct {
        unsigned machine;
        const char *narrow, *wide;
    } NAMES[] = {
        {EM_386, "i386", "i386"},           {EM_X86_64, "x32", "x86-64"},
        {EM_ARM, "32-bit ARM", "ARM"},      {EM_AARCH64, "aarch64 ILP32", "aarch64"},
        {EM_PPC, "PowerPC", "PowerPC"},     {EM_PPC64, "ppc64", "ppc64"},
        {EM_S390, "s390", "s390x"},         {EM_MIPS, "MIPS", "MIPS64"},
        {EM_RISCV, "riscv32", "riscv64"},   {EM_SPARC, "SPARC", "SPARC"},
        {EM_SPARCV9, "SPARC64", "SPARC64"}, {MACHINE_LOONGARCH, "LoongArch", "loongarch64"},
        {EM_68K, "m68k", "m68k"},           {EM_IA_64, "IA-64", "IA-64"},
        {EM_PARISC, "PA-RISC", "PA-RISC"},  {EM_SH, "SuperH", "SuperH"},
        {EM_ALPHA, "Alpha", "Alpha"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (NAMES[i].machine == machine)
            return is_64_bit ? NAMES[i].wide : NAMES[i].narrow;
    return NULL;
}

struct signal_info signal_info_parse(struct cursor bytes)
{
    struct signal_info info = {.number = (int)cursor_integer(&bytes, 4), .has_code = true};
    uint64_t error_number = cursor_integer(&bytes, 4);
    info.code = (int)cursor_integer(&bytes, 4);
    cursor_take(&bytes, 4);
    info.address = cursor_integer(&bytes, 8);
    info.sender = (int32_t)info.address;
    info.system_call = (int32_t)cursor_integer(&bytes, 4);
    info.system_call_arch = (uint32_t)cursor_integer(&bytes, 4);
    bool sane = info.number > 0 && info.number <= 64 && error_number <= UINT16_MAX && info.code >= -60 &&
                info.code <= 0x80;
    return sane && !bytes.failed ? info : (struct signal_info){0};
}
