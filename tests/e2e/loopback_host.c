/* Slurm listens on the address of the machine's name, and has no setting for another. Preloaded
 * into it, this makes that the loopback address on any machine. */
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t len)
{
    snprintf(name, len, "localhost");
    return 0;
}
