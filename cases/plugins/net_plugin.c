/* Net plugins that test NCCL's loader, and move no data. The build chooses which:
 * NH_PLUGIN_NAME, NH_PLUGIN_DEVICES, and the symbols NH_PLUGIN_NET and NH_PLUGIN_COLLNET. With
 * NH_PLUGIN_NEEDS it finds its devices only if that variable is set. */
#include <stdlib.h>

/* Version 6 of both interfaces, which every release from 2.18 to 2.32 accepts: a name, init,
 * devices, and then no more than 14 functions that NCCL calls only for a device. */
typedef struct {
    const char *name;
    int (*init)(void *logger);
    int (*devices)(int *count);
    int (*others[14])(void);
} interface;

#define INTERNAL_ERROR 3

static int init(void *logger)
{
    (void)logger;
    return 0; /* a failure here would crash NCCL 2.28 */
}

static int devices(int *count)
{
    *count = NH_PLUGIN_DEVICES;
#ifdef NH_PLUGIN_NEEDS
    *count = getenv(NH_PLUGIN_NEEDS) ? *count : 0;
#endif
    return 0;
}

static int fail(void)
{
    return INTERNAL_ERROR;
}

#define SEVEN_FAILURES fail, fail, fail, fail, fail, fail, fail
#define DEFINE(symbol, name_)                                                                      \
    __attribute__((visibility("default")))                                                         \
    const interface symbol = {.name = (name_),                                                     \
                              .init = init,                                                        \
                              .devices = devices,                                                  \
                              .others = {SEVEN_FAILURES, SEVEN_FAILURES}}

DEFINE(NH_PLUGIN_NET, NH_PLUGIN_NAME);
#ifdef NH_PLUGIN_COLLNET
DEFINE(NH_PLUGIN_COLLNET, NH_PLUGIN_NAME "Coll");
#endif
