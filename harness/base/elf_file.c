#include "base/elf_file.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool nh_elf_open(const char *path, nh_elf *elf)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;
    void *bytes = MAP_FAILED;
    if (fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode) &&
        (size_t)info.st_size >= sizeof(Elf64_Ehdr))
        bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (fd >= 0)
        close(fd);
    if (bytes == MAP_FAILED)
        return false;
    *elf = (nh_elf){.bytes = bytes, .size = (size_t)info.st_size};
    if (memcmp(bytes, ELFMAG, SELFMAG) == 0 && elf->bytes[EI_CLASS] == ELFCLASS64)
        return true;
    nh_elf_close(elf);
    return false;
}

void nh_elf_close(nh_elf *elf)
{
    munmap((void *)elf->bytes, elf->size);
    *elf = (nh_elf){0};
}

static const Elf64_Ehdr *header_of(const nh_elf *elf)
{
    return (const Elf64_Ehdr *)elf->bytes;
}

/* NULL unless the table has such an entry, within the file. */
static const void *entry_at(const nh_elf *elf, uint64_t offset, uint64_t count, size_t size,
                            size_t index)
{
    bool there = index < count && offset <= elf->size && offset % sizeof(uint64_t) == 0 &&
                 index < (elf->size - offset) / size;
    return there ? elf->bytes + offset + index * size : NULL;
}

static const Elf64_Shdr *section_at(const nh_elf *elf, size_t index)
{
    return entry_at(elf, header_of(elf)->e_shoff, header_of(elf)->e_shnum, sizeof(Elf64_Shdr),
                    index);
}

static const void *item_at(const nh_elf *elf, const Elf64_Shdr *section, size_t size, size_t index)
{
    return entry_at(elf, section->sh_offset, section->sh_size / size, size, index);
}

static const char *string_at(const nh_elf *elf, size_t table_index, uint64_t offset)
{
    const Elf64_Shdr *table = section_at(elf, table_index);
    if (!table || table->sh_offset > elf->size || offset >= elf->size - table->sh_offset)
        return "";
    const char *string = elf->bytes + table->sh_offset + offset;
    return memchr(string, '\0', elf->size - table->sh_offset - offset) ? string : "";
}

bool nh_elf_is_whole_library(const char *path)
{
    nh_elf elf;
    if (!nh_elf_open(path, &elf))
        return false;
    bool whole = header_of(&elf)->e_type == ET_DYN && header_of(&elf)->e_shoff <= elf.size;
    nh_elf_close(&elf);
    return whole;
}

bool nh_elf_is_dynamic(const nh_elf *elf)
{
    const Elf64_Ehdr *header = header_of(elf);
    const Elf64_Phdr *segment;
    for (size_t i = 0;
         (segment = entry_at(elf, header->e_phoff, header->e_phnum, sizeof(*segment), i)); i++)
        if (segment->p_type == PT_INTERP)
            return true;
    return false;
}

bool nh_elf_has_section(const nh_elf *elf, const char *name)
{
    const Elf64_Shdr *section;
    for (size_t i = 0; (section = section_at(elf, i)); i++)
        if (strcmp(string_at(elf, header_of(elf)->e_shstrndx, section->sh_name), name) == 0)
            return true;
    return false;
}

bool nh_elf_holds_text(const nh_elf *elf, const char *text)
{
    return memmem(elf->bytes, elf->size, text, strlen(text));
}

const char *nh_elf_needed(const nh_elf *elf, const char *prefix)
{
    const Elf64_Shdr *section;
    const Elf64_Dyn *item;
    for (size_t s = 0; (section = section_at(elf, s)); s++) {
        for (size_t i = 0;
             section->sh_type == SHT_DYNAMIC && (item = item_at(elf, section, sizeof(*item), i));
             i++) {
            const char *name =
                item->d_tag == DT_NEEDED ? string_at(elf, section->sh_link, item->d_un.d_val) : "";
            if (strncmp(name, prefix, strlen(prefix)) == 0)
                return name;
        }
    }
    return NULL;
}

typedef bool symbol_test(const Elf64_Sym *symbol, const char *name, const void *wanted);

static const char *find_symbol(const nh_elf *elf, symbol_test *test, const void *wanted)
{
    const Elf64_Shdr *section;
    const Elf64_Sym *symbol;
    for (size_t s = 0; (section = section_at(elf, s)); s++) {
        bool is_table = section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM;
        for (size_t i = 0; is_table && (symbol = item_at(elf, section, sizeof(*symbol), i)); i++) {
            const char *name = string_at(elf, section->sh_link, symbol->st_name);
            if (test(symbol, name, wanted))
                return name;
        }
    }
    return NULL;
}

static bool is_definition(const Elf64_Sym *symbol, const char *name, const void *pattern)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
           fnmatch(pattern, name, 0) == 0;
}

static bool is_import(const Elf64_Sym *symbol, const char *name, const void *pattern)
{
    return symbol->st_shndx == SHN_UNDEF && fnmatch(pattern, name, 0) == 0;
}

const char *nh_elf_symbol(const nh_elf *elf, const char *pattern, bool defined)
{
    return find_symbol(elf, defined ? is_definition : is_import, pattern);
}

static bool covers(const Elf64_Sym *symbol, const char *name, const void *address)
{
    return *name && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
           *(const uint64_t *)address - symbol->st_value < symbol->st_size;
}

const char *nh_elf_function_at(const nh_elf *elf, uint64_t address)
{
    return find_symbol(elf, covers, &address);
}
