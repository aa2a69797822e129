/* NH_FUZZ_TARGET names the target. scripts/fuzz builds and runs this. */
#include "fuzz.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static fuzz_target *target;
    if (!target)
        target = fuzz_start(getenv("NH_FUZZ_TARGET"));
    nh_text input = {0};
    nh_text_append(&input, bytes, size);
    target(&input);
    nh_text_free(&input);
    return 0;
}
