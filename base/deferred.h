/* Stubs for the functions of a library that is loaded when one of them is first called. cmake/Deferred.cmake
 * writes a file of them for each such library.
 *
 * A stub jumps through its `struct deferred_function`. That leads at first to deferred_enter, which saves the
 * arguments, has the real function looked up, and goes on to it. Each stub has sections of its own, so that
 * the linker drops those that nothing calls. */
#pragma once

struct deferred_function {
    void *address;
    const char *library, *name;
};

/* Ends the process, with a message, if the library or the function is missing. */
void *deferred_resolve(struct deferred_function *function);

#define DEFERRED_LIBRARY(file) __asm__(".pushsection .rodata\n.Llibrary: .asciz \"" file "\"\n.popsection");

/* The stub leaves the struct's address in a register that calls may overwrite and that holds no argument. */
#if defined(__x86_64__)
#define DEFERRED_JUMP(slot) "endbr64\n lea " slot "(%rip), %r11\n jmp *(%r11)\n"
#elif defined(__aarch64__)
#define DEFERRED_JUMP(slot) \
    "hint 34\n adrp x17, " slot "\n add x17, x17, :lo12:" slot "\n ldr x16, [x17]\n br x16\n"
#endif

// clang-format off
#define DEFERRED_FUNCTION(name)                                              \
    __asm__(".pushsection .text." #name ", \"ax\"\n.balign 4\n"              \
            ".globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" \
            #name ":\n" DEFERRED_JUMP(".Lslot_" #name)                       \
            ".size " #name ", . - " #name "\n"                               \
            ".section .data." #name ", \"aw\"\n.balign 8\n"                  \
            ".Lslot_" #name ": .quad deferred_enter, .Llibrary, .Lname_" #name "\n" \
            ".Lname_" #name ": .asciz \"" #name "\"\n.popsection");
// clang-format on
