#include "host/agent/footprint.h"

#include "base/common.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only with text relocations does a read-only segment differ from its file. */
static bool has_text_relocations(const struct dl_phdr_info *module)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
        const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(module->dlpi_addr + segment->p_vaddr);
        for (; segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_TEXTREL || (entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_TEXTREL))
                return true;
    }
    return false;
}

static int release_module(struct dl_phdr_info *module, size_t size UNUSED, void *page_size)
{
    uintptr_t page = *(const uintptr_t *)page_size;
    if (has_text_relocations(module))
        return 0;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        uintptr_t start = (module->dlpi_addr + segment->p_vaddr + page - 1) & -page;
        uintptr_t end = (module->dlpi_addr + segment->p_vaddr + segment->p_filesz) & -page;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && start < end)
            madvise((void *)start, end - start, MADV_DONTNEED); // NOLINT(performance-no-int-to-ptr)
    }
    return 0;
}

void footprint_shrink(void)
{
    uintptr_t page = sysconf(_SC_PAGESIZE);
    malloc_trim(0);
    dl_iterate_phdr(release_module, &page);
}
