/* Dies on aarch64 at a chosen instruction. A slip ends in a trap, where a real CPU would fault on the next
 * use of the stack. usage: aarch64_faults SCENARIO */
#include <string.h>

#define FRAME __attribute__((noinline))
#if defined(__aarch64__)
#define ASSEMBLY(text) __asm__ volatile(text ::: "x0", "x1", "x2", "x8", "memory")
#else
#define ASSEMBLY(text) (void)0
#endif

FRAME void touch(void)
{
    ASSEMBLY("");
}

FRAME void slip_down(void)
{
    touch();
    ASSEMBLY("sub sp, sp, #8; udf #0");
}

FRAME void slip_up(void)
{
    touch();
    ASSEMBLY("add sp, sp, #8; udf #0");
}

FRAME void slip_in_leaf(void)
{
    ASSEMBLY("sub sp, sp, #8; udf #0");
}

FRAME void run(const char *scenario)
{
    if (!strcmp(scenario, "slip_down"))
        slip_down();
    if (!strcmp(scenario, "slip_up"))
        slip_up();
    if (!strcmp(scenario, "slip_in_leaf"))
        slip_in_leaf();
    if (!strcmp(scenario, "load"))
        ASSEMBLY("mov x0, #0; ldr x1, [x0, #24]");
    if (!strcmp(scenario, "load_pair"))
        ASSEMBLY("mov x0, #0; ldp q0, q1, [x0, #16]");
    if (!strcmp(scenario, "load_extended"))
        ASSEMBLY("mov x0, #0; mov w1, #1; ldr x2, [x0, w1, sxtw #3]");
    if (!strcmp(scenario, "after_system_call"))
        ASSEMBLY("mov x1, #0; mov x8, #172; svc #0; ldr x2, [x1]");
}

int main(int argc, char **argv)
{
    run(argv[argc - 1]);
    return 1;
}
