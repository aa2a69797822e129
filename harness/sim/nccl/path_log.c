/* NCCL's log. Its settings are read once in a process. */
#include "base/files.h"
#include "base/memory.h"
#include "sim/nccl/comm.h"
#include "sim/settings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool warns;
static unsigned shown_subsystems;
static int log_fd = STDOUT_FILENO;
static char host[72];

static unsigned parse_subsystems(const char *list)
{
    static const char *const names[] = {"INIT", "NET", "GRAPH", "TUNING"};
    unsigned mask = 0;
    NH_AUTO(nh_strings) words = {0};
    nh_strings_split(&words, list + (*list == '^'), ',');
    for (size_t w = 0; w < words.count; w++)
        for (size_t i = 0; i < NH_COUNT(names); i++)
            if (!strcasecmp(words.items[w], names[i]) || !strcasecmp(words.items[w], "ALL"))
                mask |= 1U << i;
    return *list == '^' ? ~mask : mask;
}

static void open_file(const char *pattern)
{
    NH_AUTO(nh_text) path = {0};
    for (; *pattern; pattern++) {
        bool escape = pattern[0] == '%' && pattern[1] && strchr("hp%", pattern[1]);
        pattern += escape;
        if (escape && *pattern == 'h')
            nh_text_add(&path, host);
        else if (escape && *pattern == 'p')
            nh_text_printf(&path, "%d", (int)getpid());
        else
            nh_text_append(&path, pattern, 1);
    }
    int fd = open(nh_text_str(&path), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    log_fd = fd >= 0 ? fd : STDOUT_FILENO;
}

static void read_settings(void)
{
    const char *level = getenv("NCCL_DEBUG");
    const char *subsystems = getenv("NCCL_DEBUG_SUBSYS");
    const char *file = getenv("NCCL_DEBUG_FILE");
    const char *posed_host = getenv(NH_SIM_ENV_HOST);
    bool informs = level && (!strcasecmp(level, "INFO") || !strcasecmp(level, "TRACE"));
    warns = informs || (level && !strcasecmp(level, "WARN"));
    shown_subsystems = !informs ? 0 : subsystems ? parse_subsystems(subsystems) : NH_LOG_INIT;
    if (posed_host)
        strncpy(host, posed_host, sizeof(host) - 1);
    else
        gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    if (warns && file)
        open_file(file);
}

static void prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
}

NH_PRINTF(3, 0) static void emit(nh_text *line, const char *level, const char *format, va_list args)
{
    nh_text_printf(line, "%s:%d:%d [%d] %s ", host, (int)getpid(), (int)gettid(),
                   nh_sim_current_device(), level);
    nh_text_vprintf(line, format, args);
    nh_text_add(line, "\n");
    nh_write_all(log_fd, line->data, line->length);
    nh_text_free(line);
}

void nh_sim_info(unsigned subsystems, const char *format, ...)
{
    prepare();
    if (!(subsystems & shown_subsystems))
        return;
    va_list args;
    va_start(args, format);
    emit(&(nh_text){0}, "NCCL INFO", format, args);
    va_end(args);
}

void nh_sim_warn(const char *format, ...)
{
    prepare();
    if (!warns)
        return;
    char stamp[32] = "";
    struct tm local;
    if (nh_sim_version() >= NH_SIM_LOG_TIMESTAMPS)
        strftime(stamp, sizeof(stamp), "[%F %T] ", localtime_r(&(time_t){time(NULL)}, &local));
    nh_text line = {0};
    nh_text_printf(&line, "\n%s", stamp);
    va_list args;
    va_start(args, format);
    emit(&line, "simulator.c:1 NCCL WARN", format, args);
    va_end(args);
}
