#include "base/deferred.h"

#include "base/common.h"

#include <dlfcn.h>
#include <unistd.h>

/* Two threads that come here at once store the same address. */
void *deferred_resolve(struct deferred_function *function)
{
    void *library = dlopen(function->library, RTLD_LAZY | RTLD_LOCAL);
    void *address = library ? dlsym(library, function->name) : NULL;
    if (!address) {
        fprintf(stderr, "epicore: cannot load a library that this needs: %s\n", dlerror());
        _exit(EXIT_FAILURE);
    }
    __atomic_store_n(&function->address, address, __ATOMIC_RELEASE);
    return address;
}

// clang-format off
#define ENTER(body) \
    __asm__(".pushsection .text\n.balign 16\n.globl deferred_enter\n.hidden deferred_enter\n" \
            ".type deferred_enter, %function\ndeferred_enter:\n.cfi_startproc\n" body ".cfi_endproc\n.popsection")

#if defined(__x86_64__)
/* %rax tells a variadic function how many vector registers hold arguments. */
ENTER("endbr64\n"
      "sub $184, %rsp\n.cfi_adjust_cfa_offset 184\n"
      ".set at, 0\n.irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n mov %\\r, 128 + at(%rsp)\n.set at, at + 8\n.endr\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\n, 16 * \\n(%rsp)\n.endr\n"
      "mov %r11, %rdi\n call deferred_resolve@PLT\n mov %rax, %r11\n"
      ".set at, 0\n.irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n mov 128 + at(%rsp), %\\r\n.set at, at + 8\n.endr\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups 16 * \\n(%rsp), %xmm\\n\n.endr\n"
      "add $184, %rsp\n.cfi_adjust_cfa_offset -184\n"
      "jmp *%r11\n");
#elif defined(__aarch64__)
/* x8 points to the room for a large result. */
ENTER("hint 34\n"
      "stp x29, x30, [sp, -224]!\n.cfi_adjust_cfa_offset 224\n.cfi_rel_offset x30, 8\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8\n str x\\n, [sp, 144 + 8 * \\n]\n.endr\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n str q\\n, [sp, 16 + 16 * \\n]\n.endr\n"
      "mov x0, x17\n bl deferred_resolve\n mov x16, x0\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8\n ldr x\\n, [sp, 144 + 8 * \\n]\n.endr\n"
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n ldr q\\n, [sp, 16 + 16 * \\n]\n.endr\n"
      "ldp x29, x30, [sp], 224\n.cfi_adjust_cfa_offset -224\n.cfi_restore x30\n"
      "br x16\n");
#endif
// clang-format on
