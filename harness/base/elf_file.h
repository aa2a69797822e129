/* Looks into an executable or a shared library without loading it. */
#ifndef NH_BASE_ELF_FILE_H
#define NH_BASE_ELF_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *bytes;
    size_t size;
} nh_elf;

/* False for anything but a readable 64-bit ELF file. Names that it gives last until it is closed.
 */
bool nh_elf_open(const char *path, nh_elf *elf);
void nh_elf_close(nh_elf *elf);

/* The loader skips a file that is no library, and dies of one that is cut short. */
bool nh_elf_is_whole_library(const char *path);
/* Whether the dynamic loader runs it. */
bool nh_elf_is_dynamic(const nh_elf *elf);
bool nh_elf_has_section(const nh_elf *elf, const char *name);
bool nh_elf_holds_text(const nh_elf *elf, const char *text);
/* The first library that it needs whose name starts with `prefix`, or NULL. */
const char *nh_elf_needed(const nh_elf *elf, const char *prefix);
/* The first symbol that it defines, or imports, and that matches a shell pattern; or NULL. */
const char *nh_elf_symbol(const nh_elf *elf, const char *pattern, bool defined);
/* NULL if no symbol covers the address. */
const char *nh_elf_function_at(const nh_elf *elf, uint64_t address);

#endif
