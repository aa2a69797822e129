#include "diagnose/causes.h"

#include "base/memory.h"
#include "base/rank_set.h"

#include <ctype.h>
#include <string.h>

#define XID "NVRM: Xid (*): ", "NCCL DIAG* Xid ", "^Xid ", "] Xid "
#define COMPLETION                                                                                 \
    "Got completion*with error ", "Got completion*status=", "Got completion*status=IBV*("
#define COLLECT "collect every rank's output with NCCL_DEBUG=INFO, and each host's dmesg"
#define READ_PEER                                                                                  \
    "read the log and the dmesg of the host that is named; its process may have ended first"
#define READ_DEAD                                                                                  \
    "read that process's last lines and its host's dmesg; SIGKILL is often the out-of-memory "     \
    "killer"

const nh_cause nh_causes[] = {
    {.chain = NH_CHAIN_HARMLESS,
     .patterns = {"retrying (", "retrying after", "No user action or further investigation"}},

    /* GPUs */
    {.chain = NH_CHAIN_HARDWARE,
     .part = "gpu",
     .cause = "gpu-error",
     .patterns = {"uncorrectable ECC error", "cudaErrorECCUncorrectable",
                  "CUDA_ERROR_ECC_UNCORRECTABLE"},
     .meaning = "the GPU had an uncorrectable ECC error",
     .remedy = "drain the host, and reset the GPU; replace it if row remapping fails or the error "
               "returns"},
    {.chain = NH_CHAIN_HARDWARE,
     .part = "nvlink",
     .cause = "gpu-error",
     .patterns = {"uncorrectable NVLink error", "cudaErrorNvlinkUncorrectable", "SXid (*, Fatal",
                  "SXid*detected*recommended response"},
     .meaning = "an NVLink or an NVSwitch had an uncorrectable error",
     .remedy = "drain the host, reset its GPUs and NVSwitches, and read `nvidia-smi nvlink -e`"},
    {.chain = NH_CHAIN_HARDWARE,
     .part = "gpu",
     .cause = "gpu-error",
     .patterns = {"fallen off the bus", "GPU is lost",
                  "Unable to determine the device handle for GPU"},
     .meaning = "a GPU no longer answers on the PCIe bus",
     .remedy = "drain the host and reboot it; if this returns, reseat or replace the GPU"},
    {.chain = NH_CHAIN_HARDWARE,
     .part = "gpu",
     .cause = "gpu-error",
     .patterns = {XID},
     .numbers = "48,56-58,62,64,65,68,69,73,74,79-81,95,119,120,140",
     .meaning = "the driver logged an Xid that points at the GPU or its firmware",
     .remedy = "drain the host, and follow NVIDIA's Xid catalog for this number"},
    {.chain = NH_CHAIN_WARNING,
     .part = "gpu",
     .cause = "gpu-error",
     .patterns = {XID},
     .numbers = "63,92,94",
     .meaning =
         "the GPU contained or remapped a memory error, which ends only the process that it hit",
     .remedy = "reset the GPU before its next job, and replace it if this returns"},
    {.chain = NH_CHAIN_PROCESS,
     .part = "job",
     .cause = "crash",
     .patterns = {XID},
     .numbers = "13,31",
     .meaning = "a kernel made an illegal access or ran an illegal instruction",
     .remedy = "run the program under compute-sanitizer; suspect the GPU only if other programs "
               "fail on it too"},
    {.chain = NH_CHAIN_EFFECT,
     .part = "unknown",
     .cause = "gpu-error",
     .patterns = {XID},
     .numbers = "43,45",
     .meaning = "the driver stopped a process's work on the GPU",
     .remedy = COLLECT},
    {.chain = NH_CHAIN_HARDWARE,
     .part = "node",
     .cause = "fabric-manager",
     .patterns = {"system not yet initialized", "cudaErrorSystemNotReady"},
     .meaning = "CUDA waits for Fabric Manager, which has not set up the NVSwitches",
     .remedy = "start nvidia-fabricmanager, in the same version as the driver"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "gpu-memory",
     .patterns = {"Cuda failure*out of memory", "CUDA failure*out of memory",
                  "CUDA error: out of memory", "Error: CUDA out of memory", "Failed to CUDA calloc",
                  "Failed to CUDA malloc", "CUDA_ERROR_OUT_OF_MEMORY"},
     .meaning = "the GPU ran out of memory",
     .remedy = "leave NCCL room for its buffers: use a smaller batch or fewer communicators, and "
               "look for other processes on the GPU"},
    {.chain = NH_CHAIN_HARDWARE,
     .part = "node",
     .cause = "fabric-manager",
     .patterns = {"Failed to bind NVLink SHARP", "nvls.cc*Cuda failure"},
     .meaning =
         "NVLS could not be set up, which points at the state of Fabric Manager or the NVSwitches",
     .remedy =
         "reset the GPUs and restart nvidia-fabricmanager; until then, set NCCL_NVLS_ENABLE=0",
     .cleared_by = "- Init COMPLETE"},
    {.chain = NH_CHAIN_HARDWARE,
     .part = "node",
     .cause = "imex",
     .patterns = {"MNNVL*is available but not"},
     .meaning = "NVLink between hosts is present, but its IMEX service or channel does not work",
     .remedy = "check `nvidia-imex-ctl -N` and /dev/nvidia-caps-imex-channels, or set "
               "NCCL_MNNVL_ENABLE=0"},
    {.chain = NH_CHAIN_SETUP,
     .part = "node",
     .cause = "driver",
     .patterns = {"driver version is insufficient", "Driver/library version mismatch",
                  "unsupported display driver", "forward compatibility was attempted"},
     .meaning = "the NVIDIA driver does not match its libraries or the program's CUDA",
     .remedy = "reboot after a driver update, or use a CUDA that the driver supports"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "duplicate-gpu",
     .patterns = {"Duplicate GPU detected", "Multiple Ranks are using the same GPU"},
     .meaning = "two ranks use the same GPU",
     .remedy = "choose each rank's GPU by its local rank before NCCL starts, and start no more "
               "ranks than there are GPUs"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "gpu-binding",
     .patterns = {"invalid device ordinal", "nvmlDeviceGetHandleByPciBusId*Not Found",
                  "peer access is not supported between", "no CUDA-capable device is detected",
                  "busy or unavailable", "Invalid number of GPUs: "},
     .meaning =
         "a rank cannot use a GPU that it needs, as when Slurm binds each task to its own GPU",
     .remedy = "let each task see all GPUs of its host: use --gpus-per-node without "
               "--gpus-per-task, or add --gpu-bind=none",
     .cleared_by = "- Init COMPLETE"},
    {.chain = NH_CHAIN_PROCESS,
     .part = "job",
     .cause = "crash",
     .patterns = {"illegal memory access was encountered", "device-side assert triggered",
                  "illegal instruction was encountered", "CUDA error: misaligned address"},
     .meaning = "a kernel crashed",
     .remedy = "rerun with CUDA_LAUNCH_BLOCKING=1 or under compute-sanitizer; if it is always this "
               "GPU, read the host's Xid lines"},
    {.chain = NH_CHAIN_EFFECT,
     .part = "unknown",
     .cause = "gpu-error",
     .patterns = {"unspecified launch failure", "Invalid access of peer GPU memory"},
     .meaning = "a kernel failed, through the program, its GPU or a peer's GPU",
     .remedy = COLLECT},

    /* InfiniBand and RoCE */
    {.chain = NH_CHAIN_HARDWARE,
     .part = "nic",
     .cause = "port-down",
     .patterns = {"async*event*: port error", "async*event*: device fatal error",
                  "async*event*: local catastrophic error"},
     .meaning = "the port went down",
     .remedy =
         "drain the host, and check this adapter's cable, its transceiver and its switch port"},
    {.chain = NH_CHAIN_PORT_UP, .patterns = {"async*event*: port active"}},
    {.chain = NH_CHAIN_SETUP,
     .part = "node",
     .cause = "ib-protection",
     .patterns = {COMPLETION},
     .numbers = "4,8",
     .meaning =
         "the adapter was refused access to its own host's memory (a local protection error)",
     .remedy = "turn off PCIe ACS, or put the IOMMU in passthrough mode; NCCL_NET_GDR_LEVEL=0 "
               "confirms that GPUDirect RDMA is the cause"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "mismatch",
     .patterns = {COMPLETION},
     .numbers = "1",
     .meaning = "a message was longer than the buffer that its receiver gave",
     .remedy =
         "make all ranks pass the same counts and NCCL settings; `exec --trace` finds the call"},
    {.chain = NH_CHAIN_RETRIES,
     .part = "unknown",
     .cause = "peer-unreachable",
     .patterns = {COMPLETION},
     .numbers = "12,13",
     .meaning = "an adapter got no answer from its peer (retries exceeded)",
     .remedy = "read the logs and the port state of the host that is named, and run `nccl-harness "
               "check` on both ends"},
    {.chain = NH_CHAIN_CLOSED,
     .part = "unknown",
     .cause = "peer-unreachable",
     .patterns = {COMPLETION},
     .numbers = "9-11",
     .meaning = "the peer's adapter refused an operation, as it does after its process has failed",
     .remedy = READ_PEER},
    {.chain = NH_CHAIN_EFFECT,
     .part = "unknown",
     .cause = "error",
     .patterns = {"Got completion*error ", "Got completion*status=", "async fatal event",
                  "communicator encountered a fatal error"},
     .meaning = "work was flushed from a queue pair after an earlier error",
     .remedy = COLLECT},
    {.chain = NH_CHAIN_SETUP,
     .part = "node",
     .cause = "memlock",
     .patterns = {"ibv_reg_*failed*Cannot allocate memory",
                  "ibv_create_*failed*Cannot allocate memory", "Call to ibv_reg_mr failed$",
                  "Call to ibv_create_qp failed$", "Call to ibv_create_cq failed$"},
     .meaning = "the adapter could not pin memory, which is how a low locked-memory limit shows",
     .remedy = "make `ulimit -l` unlimited as seen under the launcher (slurmd's LimitMEMLOCK, or "
               "docker's --ulimit memlock=-1)"},
    {.chain = NH_CHAIN_SETUP,
     .part = "node",
     .cause = "no-gpudirect",
     .patterns = {"ibv_reg_*failed*Bad address", "ibv_reg_*failed*Invalid argument"},
     .meaning = "the adapter could not register GPU memory",
     .remedy = "load the nvidia-peermem that belongs to this driver, or enable DMA-BUF; "
               "NCCL_NET_GDR_LEVEL=0 confirms it"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "roce-route",
     .patterns = {"ibv_modify_qp failed*etwork is unreachable",
                  "ibv_modify_qp failed*No route to host", "ibv_modify_qp failed*timed out",
                  "ibv_modify_qp failed*No such device", "ibv_modify_qp failed*Invalid argument",
                  "ibv_modify_qp failed*No data available"},
     .meaning = "a queue pair has no route to its peer, so the GID index or the subnet is wrong",
     .remedy = "compare `show_gids` on both ends; set NCCL_IB_GID_INDEX to a RoCE v2 address, and "
               "NCCL_IB_HCA to adapters that reach each other"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "interface",
     .patterns = {"connect incompatible devices", "is incompatible with the local"},
     .meaning = "an InfiniBand adapter was paired with a RoCE one",
     .remedy = "set NCCL_IB_HCA to adapters of one kind"},

    /* Hosts and settings */
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "shm",
     .patterns = {"failed to extend /dev/shm", "Error while creating shared memory segment",
                  "posix_fallocate failed", "insufficient shared memory (shm)"},
     .meaning = "/dev/shm is too small or full",
     .remedy = "give the container more (--shm-size=1g, --ipc=host, or a Memory emptyDir); the "
               "default is 64 MB"},
    {.chain = NH_CHAIN_SETUP,
     .part = "node",
     .cause = "shm",
     .patterns = {"Error while attaching to shared memory segment"},
     .meaning = "a shared memory segment vanished, or the ranks of a host do not share /dev/shm",
     .remedy = "set RemoveIPC=no in logind.conf, and give the ranks of a host one IPC namespace"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "interface",
     .patterns = {"no socket interface found", "No interface found in the same subnet",
                  "no usable listening interface found"},
     .meaning = "NCCL found no network interface to use",
     .remedy = "set NCCL_SOCKET_IFNAME to an interface that exists on every host"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "open-files",
     .patterns = {"NCCL WARN*Too many open files"},
     .meaning = "the process ran out of file descriptors",
     .remedy = "raise `ulimit -n` as seen under the launcher"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "settings",
     .patterns = {"Error: network *not found", "Failed to initialize any NET plugin",
                  "Unrecognized element token"},
     .meaning = "NCCL cannot use what its settings ask for",
     .remedy = "correct NCCL_NET, NCCL_NET_PLUGIN, NCCL_ALGO or NCCL_PROTO; `audit` shows what was "
               "loaded",
     .cleared_by = "- Init COMPLETE"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "settings",
     .patterns = {"o algorithm/protocol *available"},
     .meaning = "NCCL refused a collective, since no algorithm that it may use supports it",
     .remedy = "unset NCCL_ALGO and NCCL_PROTO, or limit them to one collective",
     .needs_effect = true},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "mismatch",
     .patterns = {"Mismatched NCCL version detected"},
     .meaning = "the ranks run different releases of NCCL",
     .remedy = "install one release on all hosts"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "mismatch",
     .patterns = {"essage truncated : receiving", "collective mismatch error",
                  "Detected mismatch between collectives"},
     .meaning = "the ranks disagree about a call",
     .remedy =
         "make all ranks pass the same counts and NCCL settings; `exec --trace` finds the call"},
    {.chain = NH_CHAIN_SETUP,
     .part = "job",
     .cause = "host-memory",
     .patterns = {"Out of memory: Killed process", "oom_kill event", "oom-kill event",
                  "srun: error: *Out Of Memory", "OOMKilled"},
     .meaning = "the host's memory, or the job's share of it, ran out",
     .remedy = "ask for more memory, or use less"},
    {.chain = NH_CHAIN_HARDWARE,
     .part = "node",
     .cause = "process-died",
     .patterns = {"srun: error: Node failure on"},
     .meaning = "Slurm lost the host",
     .remedy = "drain the host, and read its console and kernel logs"},

    /* Processes */
    {.chain = NH_CHAIN_PROCESS,
     .part = "unknown",
     .cause = "process-died",
     .patterns = {"noticed that process rank*exited on signal "},
     .numbers = "4,7-9,11",
     .meaning = "a process was killed or crashed",
     .remedy = READ_DEAD},
    {.chain = NH_CHAIN_PROCESS,
     .part = "unknown",
     .cause = "process-died",
     .patterns = {"Root Cause*exitcode*: -"},
     .numbers = "4,7-9,11",
     .meaning = "a process was killed or crashed",
     .remedy = READ_DEAD},
    {.chain = NH_CHAIN_PROCESS,
     .part = "unknown",
     .cause = "process-died",
     .patterns = {"srun: error: *: Segmentation fault", "srun: error: *: Bus error",
                  "Fatal Python error: Segmentation fault", "Caught signal 11 (Segmentation"},
     .meaning = "a process crashed",
     .remedy = READ_DEAD},
    {.chain = NH_CHAIN_CONNECT,
     .part = "unknown",
     .cause = "peer-unreachable",
     .patterns = {"NCCL WARN*onnect to *failed", "NCCL WARN*onnect to *exceeded",
                  "socket*onnect to *failed", "socket*onnect to *exceeded", "SocketPollConnect",
                  "socketPollConnect"},
     .meaning = "a socket could not connect to its peer",
     .remedy = "check that the process on the host that is named still ran, and that no firewall "
               "blocks NCCL's ports; NCCL_SOCKET_IFNAME chooses the interface"},
    {.chain = NH_CHAIN_CLOSED,
     .part = "unknown",
     .cause = "peer-unreachable",
     .patterns = {"Connection closed by remote peer", "Call to recv from *failed",
                  "Call to send to *failed", "Call to recv failed", "Call to send failed"},
     .meaning = "a peer closed or reset its connection",
     .remedy = READ_PEER},
    {.chain = NH_CHAIN_STOPPED,
     .part = "job",
     .cause = "cancelled",
     .patterns = {"CANCELLED AT*DUE TO TIME LIMIT", "CANCELLED AT*DUE TO PREEMPTION"},
     .meaning = "the scheduler ended the job",
     .remedy = "ask for more time; if the job had stopped making progress, rerun it under `exec "
               "--trace`"},
    {.chain = NH_CHAIN_PROCESS,
     .part = "unknown",
     .cause = "wrong-data",
     .patterns = {"Out of bounds values*FAILED"},
     .meaning = "nccl-tests found wrong data",
     .remedy = "run `nccl-harness check` on these hosts, which finds the source"},
    {.chain = NH_CHAIN_EFFECT,
     .part = "unknown",
     .cause = "error",
     .patterns = {"ncclRemoteError", "ncclSystemError", "ncclInternalError",
                  "ncclUnhandledCudaError", "ncclInvalidUsage", "NCCL error", "Test NCCL failure",
                  "Test CUDA failure", "Socket recv failed while polling",
                  "Failed to execute operation"},
     .meaning = "a call of NCCL or CUDA failed",
     .remedy = COLLECT},
    {.chain = NH_CHAIN_EFFECT,
     .part = "unknown",
     .cause = "hang",
     .patterns = {"Test timeout (", "watchdog got stuck", "DistStoreError", "DistNetworkError"},
     .meaning = "a rank gave up waiting",
     .remedy = COLLECT},
    {.chain = NH_CHAIN_EFFECT,
     .part = "unknown",
     .cause = "error",
     .patterns = {"Root Cause*exitcode", "noticed that process rank*exited on signal",
                  "srun: error: *: task*: ", "DistBackendError"},
     .meaning = "the launcher saw a process fail",
     .remedy = COLLECT},

    /* NCCL's own diagnostics, from 2.31 */
    {.chain = NH_CHAIN_HARDWARE,
     .part = "nvlink",
     .cause = "wrong-data",
     .patterns = {"p2p: only *passed verification"},
     .meaning = "NCCL's diagnostics found GPUs that cannot read or write each other's memory",
     .remedy = "drain the host, and check PCIe ACS, the IOMMU and the NVLinks; `nccl-harness run "
               "pairs` names the pair"},
    {.chain = NH_CHAIN_WARNING,
     .part = "nic",
     .cause = "slow",
     .patterns = {"net bw: *rank *off median"},
     .meaning = "NCCL's diagnostics measured an adapter more than 30% below the median",
     .remedy = "run `nccl-harness check` on this host and two others, to confirm it"},
    {.chain = NH_CHAIN_WARNING,
     .part = "gpu",
     .cause = "counters",
     .patterns = {"ECC: uncorrected volatile errors on rank"},
     .meaning = "NCCL's diagnostics found uncorrected ECC errors",
     .remedy = "drain the host, and reset or replace the GPU"},
    {.chain = NH_CHAIN_WARNING,
     .part = "nvlink",
     .cause = "counters",
     .patterns = {"NVLink: inactive link(s) on rank", "NVLink: inconsistent link speeds on rank"},
     .meaning = "NCCL's diagnostics found an NVLink that is down or slow",
     .remedy = "drain the host, and read `nvidia-smi nvlink -s`"},

    /* PyTorch labels an exception that nothing caught with its rank */
    {.chain = NH_CHAIN_PROCESS,
     .part = "job",
     .cause = "crash",
     .patterns = {"^Uncaught "},
     .meaning = "the program raised an exception",
     .remedy = "correct the error in this rank's traceback"},
};

const size_t nh_cause_count = NH_COUNT(nh_causes);

/* Where the match ends, or NULL. */
static const char *match(const char *text, const char *end, const char *pattern)
{
    if (*pattern == '^') {
        size_t length = strlen(++pattern);
        return strncmp(text, pattern, length) == 0 ? text + length : NULL;
    }
    while (text && *pattern) {
        size_t length = strcspn(pattern, "*$");
        text = memmem(text, (size_t)(end - text), pattern, length);
        text = text && (pattern[length] != '$' || text + length == end) ? text + length : NULL;
        pattern += length + (pattern[length] != '\0');
    }
    return text;
}

/* A number that ends the line may have lost digits. */
static bool is_listed(const char *text, const char *numbers)
{
    char *end = NULL;
    long number = isdigit((unsigned char)*text) ? strtol(text, &end, 10) : -1;
    NH_AUTO(nh_rank_set) listed = {0};
    return number >= 0 && number < NH_MAX_RANKS && *end && nh_rank_set_parse(&listed, numbers) &&
           nh_rank_set_has(&listed, (int)number);
}

const nh_cause *nh_cause_of(const char *text)
{
    const char *end = text + strlen(text);
    for (const nh_cause *row = nh_causes; row < nh_causes + nh_cause_count; row++) {
        for (size_t i = 0; i < NH_COUNT(row->patterns) && row->patterns[i]; i++) {
            const char *rest = match(text, end, row->patterns[i]);
            if (rest && (!row->numbers || is_listed(rest, row->numbers)))
                return row;
        }
    }
    return NULL;
}
