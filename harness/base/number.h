/* Numbers to and from text, the same in every locale. Parsers take the whole string or nothing. */
#ifndef NH_BASE_NUMBER_H
#define NH_BASE_NUMBER_H

#include "base/text.h"

#include <stdint.h>

#define NH_KIB ((int64_t)1 << 10)
#define NH_MIB ((int64_t)1 << 20)
#define NH_GIB ((int64_t)1 << 30)

bool nh_parse_int(const char *string, int64_t *value);
/* Decimal and finite only: no "nan", "inf" or hexadecimal. */
bool nh_parse_real(const char *string, double *value);
/* The same, of text that need not be terminated. */
bool nh_parse_real_bytes(const char *bytes, size_t size, double *value);
/* Reads the number without an exponent that starts at `bytes`, and returns where it ends. */
const char *nh_parse_decimal(const char *bytes, const char *end, double *value);
/* A byte count such as 4096, 64K, 16MiB or 1.5G. Suffixes are powers of 1024. */
bool nh_parse_size(const char *string, int64_t *bytes);

/* The fewest digits, from 15 up, that read back as the same double. */
void nh_text_add_real(nh_text *text, double value);
/* "64 KiB" where a unit divides the size, else "1020 B". */
void nh_text_add_size(nh_text *text, int64_t bytes);

#endif
