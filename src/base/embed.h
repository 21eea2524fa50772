/* Files built into the binary. The Makefile makes the objects depend on them. */
#pragma once

/* Defines `const char name[]` as a file's content, ended by a NUL. The path is from the top of the
 * source tree. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char name[] __attribute__((visibility("hidden"))) // NOLINT(*-macro-parentheses)
