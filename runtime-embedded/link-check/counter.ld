/* QEMU's nRF51, given 8 MiB of RAM: the stack, then the interpreter's memory, then the input. */
ENTRY(reset)
MEMORY_WORDS = 0x20010000;
INPUT_WORDS = 0x20100000;
SECTIONS {
    .text 0 : { LONG(0x20010000) LONG(reset | 1) *(.text .text.* .rodata .rodata.*) }
    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.*) }
}
