/* Start-up and output for QEMU's Cortex-M0, by semihosting. */

#include "console.h"

enum { WRITE_TEXT = 0x04, EXIT = 0x18, EXIT_DONE = 0x20026, EXIT_FAILED = 0x20023 };

extern uint32_t stack_top[], bss_start[], bss_end[];
int main(void);

static void ask_host(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text) { ask_host(WRITE_TEXT, (uintptr_t)text); }

static void fault(void) { ask_host(EXIT, EXIT_FAILED); }

void reset(void) {
    for (volatile uint32_t *word = bss_start; word < bss_end; word++) *word = 0;
    ask_host(EXIT, main() == 0 ? EXIT_DONE : EXIT_FAILED);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
