/* scripts/bundle links this with libevent's static run writer. Debian 12's shared libevent takes
 * two functions from glibc 2.36, and would alone keep a bundle off Ubuntu 22.04 and RHEL 9. */
#include <stdint.h>
#include <stdio.h>
#include <sys/random.h>

/* The run writer is not position-independent in its use of stderr, which the linker redirects here.
 * NOLINTBEGIN(bugprone-reserved-identifier) */
FILE *__wrap_stderr;
extern FILE *__real_stderr;

__attribute__((constructor)) static void find_stderr(void)
{
    __wrap_stderr = __real_stderr;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void arc4random_buf(void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = getrandom((char *)bytes + done, size - done, 0);
        done += got > 0 ? (size_t)got : 0;
    }
}

uint32_t arc4random(void)
{
    uint32_t value;
    arc4random_buf(&value, sizeof(value));
    return value;
}
