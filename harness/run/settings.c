#include "run/settings.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/number.h"

#include <fnmatch.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_BYTES (1 << 20)

/* What steers NCCL's choice of path, or its log. Anything else may be needed in order to connect.
 */
static const char tuning[] =
    "NCCL_ALGO NCCL_PROTO NCCL_NVLS_* NCCL_NVLSTREE_* NCCL_COLLNET_* NCCL_PAT_ENABLE "
    "NCCL_M[AI][XN]_*NCHANNELS NCCL_M[AI][XN]_NRINGS NCCL_M[AI][XN]_CTAS NCCL_CTA_POLICY "
    "NCCL_NTHREADS NCCL_LL128_NTHREADS NCCL_THREAD_THRESHOLDS NCCL_BUFFSIZE NCCL_LL*_BUFFSIZE "
    "NCCL_P2P_*CHUNKSIZE NCCL_TUNER_* NCCL_COMM_BLOCKING NCCL_RUNTIME_CONNECT "
    "NCCL_DEBUG*";

static const char shown[] =
    "CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_MODULE_LOADING CUDA_LAUNCH_BLOCKING SLURM_JOB_ID "
    "PBS_JOBID NCCL_ALGO NCCL_PROTO NCCL_*BUFFSIZE NCCL_*NTHREADS NCCL_*_NCHANNELS "
    "NCCL_NCHANNELS_PER_NET_PEER NCCL_M[AI][XN]_CTAS NCCL_*_CHUNKSIZE NCCL_*_THRESHOLD "
    "NCCL_*_LEVEL NCCL_NET_GDR_READ NCCL_NSOCKS_PERTHREAD NCCL_TUNER_PLUGIN "
    "NCCL_IB_QPS_PER_CONNECTION NCCL_IB_SPLIT_DATA_ON_QPS NCCL_IB_ADAPTIVE_ROUTING "
    "NCCL_IB_PCI_RELAXED_ORDERING NCCL_IB_MERGE_NICS NCCL_*_ENABLE NCCL_*_DISABLE "
    "NCCL_COMM_BLOCKING NCCL_RUNTIME_CONNECT NCCL_CHECK_POINTERS NCCL_DEBUG NCCL_DEBUG_SUBSYS "
    "NCCL_CONF_FILE NCCL_SOCKET_IFNAME NCCL_SOCKET_FAMILY NCCL_SOCKET_RETRY_CNT "
    "NCCL_OOB_NET_IFNAME NCCL_IB_HCA NCCL_IB_GID_INDEX NCCL_IB_ADDR_FAMILY NCCL_IB_ADDR_RANGE "
    "NCCL_IB_ROCE_VERSION_NUM NCCL_IB_SL NCCL_IB_TC NCCL_IB_PKEY NCCL_IB_PKEY_VALUE "
    "NCCL_IB_RAIL_POLICY NCCL_IB_SORT_MERGE_NICS NCCL_IB_TIMEOUT NCCL_IB_RETRY_CNT NCCL_CROSS_NIC "
    "NCCL_NET NCCL_NET_PLUGIN NCCL_NET_PLUGIN_REF_COUNT NCCL_HOSTID NCCL_TOPO_FILE NCCL_RAS_ADDR "
    "NCCL_TESTS_SPLIT NCCL_TESTS_SPLIT_MASK NCCL_TESTS_MIN_BW NCCL_TESTS_ALLTOALLV_SPREAD "
    "FI_PROVIDER FI_LOG_LEVEL FI_MR_CACHE_* FI_HMEM* FI_EFA_USE_* FI_EFA_FORK_SAFE FI_EFA_ENABLE_* "
    "FI_EFA_SET_CUDA_SYNC_MEMOPS "
    "FI_CXI_RDZV_* FI_CXI_RX_MATCH_MODE FI_CXI_DISABLE_* FI_*_SIZE FI_*_IFACE UCX_TLS "
    "UCX_NET_DEVICES UCX_RNDV_* UCX_MAX_*_RAILS "
    "UCX_MEMTYPE_CACHE UCX_LOG_LEVEL UCX_IB_SL UCX_IB_GID_INDEX UCX_IB_TRAFFIC_CLASS "
    "UCX_IB_GPU_DIRECT_RDMA UCX_IB_PCI_RELAXED_ORDERING "
    "UCX_*_THRESH OFI_NCCL_PROTOCOL OFI_NCCL_*_SIZE OFI_NCCL_DISABLE_* OFI_NCCL_USE_IPV6_TCP "
    "OFI_NCCL_EXCLUDE_TCP_IF OFI_NCCL_NIC_DUP_CONNS "
    "OFI_NCCL_CUDA_FLUSH_ENABLE OFI_NCCL_GDR_FLUSH_DISABLE OFI_NCCL_NET_LATENCY";

static const char fabric[] = "FI_* UCX_* OFI_NCCL_*";

/* A rank's or a host's own names, devices and files, and what modules and containers export. */
static const char personal[] =
    "NCCL_HOSTID NCCL_DEBUG* NCCL_*IFNAME NCCL_IB_HCA NCCL_IB_GID_INDEX NCCL_IB_ADDR_RANGE "
    "NCCL_*_FILE NCCL_*_FILE_RANK NCCL_*_DIR NCCL_*_PATH NCCL_HOME NCCL_ROOT NCCL_RAS_ADDR "
    "NCCL_PROXY_CPUSET NCCL_MNNVL_CLIQUE_ID NCCL_MNNVL_UUID NCCL_NET_FORCE_MERGE NCCL_*RANK";

static bool is_listed(const char *patterns, const char *setting)
{
    NH_AUTO_FREE char *name = nh_strdup(setting);
    NH_AUTO_FREE char *list = nh_strdup(patterns);
    name[strcspn(name, "=")] = '\0';
    bool listed = false;
    for (char *rest = list; rest && !listed;)
        listed = fnmatch(strsep(&rest, " "), name, 0) == 0;
    return listed;
}

static bool is_nccl(const char *setting)
{
    return strncmp(setting, "NCCL_", strlen("NCCL_")) == 0;
}

bool nh_setting_is_kept(const char *setting)
{
    return is_nccl(setting) && !is_listed(tuning, setting);
}

bool nh_setting_may_be_shown(const char *setting)
{
    return is_listed(shown, setting);
}

bool nh_setting_is_recorded(const char *setting)
{
    return nh_setting_may_be_shown(setting) || is_listed(fabric, setting);
}

bool nh_setting_chooses_network(const char *setting)
{
    return is_listed(
        "NCCL_*IFNAME NCCL_IB_HCA NCCL_IB_GID_INDEX NCCL_IB_ADDR_RANGE UCX_NET_DEVICES FI_PROVIDER",
        setting);
}

bool nh_setting_is_common(const char *setting)
{
    return is_nccl(setting) && !is_listed(personal, setting);
}

static void add_unless_set(nh_strings *settings, const char *setting)
{
    size_t length = strcspn(setting, "=");
    if (!setting[length] || !(is_nccl(setting) || nh_setting_is_recorded(setting)))
        return;
    for (size_t i = 0; i < settings->count; i++)
        if (strncmp(settings->items[i], setting, length + 1) == 0)
            return;
    nh_strings_add(settings, setting);
}

static void add_file(nh_strings *settings, const char *path)
{
    NH_AUTO(nh_text) content = {0};
    NH_AUTO(nh_strings) lines = {0};
    nh_error ignored; /* as NCCL ignores it */
    if (nh_read_text_file(path, MAX_FILE_BYTES, &content, &ignored))
        nh_strings_split(&lines, nh_text_str(&content), '\n');
    for (size_t i = 0; i < lines.count; i++)
        add_unless_set(settings, lines.items[i]);
}

static void add_files(nh_strings *settings)
{
    const char *chosen = getenv("NCCL_CONF_FILE");
    const struct passwd *user = chosen && *chosen ? NULL : getpwuid(getuid()); /* not $HOME */
    NH_AUTO_FREE char *usual = user ? nh_path_join(user->pw_dir, ".nccl.conf") : NULL;
    if (usual || chosen)
        add_file(settings, usual ? usual : chosen);
    add_file(settings, "/etc/nccl.conf");
}

void nh_settings_read(nh_strings *settings)
{
    for (char **entry = environ; *entry; entry++)
        add_unless_set(settings, *entry);
    add_files(settings);
    nh_strings_sort(settings);
}

/* NCCL takes an empty number as unset, but an empty list as allowing nothing. To name LL128 would
 * switch it on where it is unsafe. */
static const char *neutral_value(const char *name, const char *configured)
{
    int64_t number;
    if (strcmp(name, "NCCL_ALGO") == 0)
        return "Tree,Ring,CollNetDirect,CollNetChain,NVLS,NVLSTree";
    if (strcmp(name, "NCCL_PROTO") == 0)
        return "LL,Simple";
    return is_listed(tuning, name) || nh_parse_int(configured, &number) ? "" : configured;
}

void nh_setting_unset(const char *name)
{
    NH_AUTO(nh_strings) configured = {0};
    add_files(&configured);
    unsetenv(name);
    for (size_t i = 0; is_nccl(name) && i < configured.count; i++) {
        char *value = configured.items[i];
        if (strcmp(strsep(&value, "="), name) == 0)
            setenv(name, neutral_value(name, value), 1);
    }
}

void nh_settings_clear_tuning(void)
{
    NH_AUTO(nh_strings) settings = {0};
    nh_settings_read(&settings);
    for (size_t i = 0; i < settings.count; i++) {
        char *value = settings.items[i];
        const char *name = strsep(&value, "=");
        if (is_listed(tuning, name))
            nh_setting_unset(name);
    }
}

void nh_setenv(const char *name, const char *format, ...)
{
    NH_AUTO(nh_text) value = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&value, format, args);
    va_end(args);
    setenv(name, nh_text_str(&value), 1);
}
