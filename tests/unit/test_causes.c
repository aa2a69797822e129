/* `diagnose` on logs: one made-up job for each cause, and for each way to blame the wrong host. */
#include "unit.h"

#include "scratch_file.h"

#include "base/memory.h"
#include "diagnose/diagnosis.h"
#include "diagnose/log_faults.h"
#include "report/faults.h"

/* Four ranks: 0 on alder, 1 on birch, 2 on cedar and 3 on cedar. */
#define RANK(host, pid, rank, address)                                                             \
    host ":" pid ":9 [0] NCCL INFO Bootstrap: Using eth0:" address "<0>\n" host ":" pid            \
         ":9 [0] NCCL INFO ncclCommInitRank comm 0x1 rank " rank                                   \
         " nranks 4 cudaDev 0 - Init START\n"
#define JOB                                                                                        \
    RANK("alder", "10", "0", "192.0.2.1")                                                          \
    RANK("birch", "11", "1", "192.0.2.2")                                                          \
    RANK("cedar", "12", "2", "192.0.2.3") RANK("cedar", "13", "3", "192.0.2.3")
#define ALDER(text) "alder:10:9 [0] net.cc:7 NCCL WARN " text "\n"
#define BIRCH(text) "birch:11:9 [5] net.cc:7 NCCL WARN " text "\n"
#define CEDAR(text) "cedar:12:9 [0] net.cc:7 NCCL WARN " text "\n"
#define OLD_STATUS(peer, n)                                                                        \
    "NET/IB : Got completion from peer " peer "<4000> with error " n                               \
    ", opcode 0, len 0, vendor err 1 (Recv)"
#define STATUS(peer, n)                                                                            \
    "NET/IB: Got completion from peer " peer "<4000> with status=" n                               \
    " opcode=0 len=0 vendor err 1 (Send) hca mlx5_2"
#define CLOSED(peer) "socketProgress: Connection closed by remote peer " peer "<4000>"
#define PORT(event) "NET/IB : mlx5_4:1 Got non-fatal async event: port " event
#define CALL(rank, call)                                                                           \
    "[rank" rank "]:[E1 10:00:00.0 ProcessGroupNCCL.cpp:6] [Rank " rank                            \
    "] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7, " call                     \
    ", Timeout(ms)=600) ran for 601 milliseconds\n"
#define TIMEOUT(rank) CALL(rank, "OpType=ALLREDUCE, NumelIn=8, NumelOut=8")
#define TORCHRUN(code)                                                                             \
    "Failures:\n[1]:\n  host      : alder\n  rank      : 0 (local_rank: 0)\n  exitcode  : -9 "     \
    "(pid: 10)\nRoot Cause (first observed failure):\n[0]:\n  host      : birch\n  rank      : 1 " \
    "(local_rank: 1)\n  exitcode  : " code " (pid: 11)\n"
#define RAS_RANK(rank, a, b)                                                                       \
    "{\"rank\": " rank ", \"host\": \"192.0.2." rank                                               \
    "\", \"pid\": 5, \"status\": {\"async_error\": 0}, \"collective_counts\": {\"Broadcast\": " b  \
    ", \"Reduce\": 0, \"AllGather\": 0, \"ReduceScatter\": 0, \"AllReduce\": " a "}},"
#define RAS_COMM(ranks) "{\"hash\": \"0x1\", \"ranks\": [" ranks "]},"
#define RAS(comms) "{\"communicators_count\": 1, \"communicators\": [" comms "], \"ras\": {}}"

static const struct {
    const char *log;
    const char *faults; /* the first's victims follow a bar */
} jobs[] = {
    /* GPUs */
    {JOB ALDER(CLOSED("birch.example.org"))
         BIRCH("Cuda failure 214 'uncorrectable ECC error encountered'"),
     "gpu, gpu-error, on rank 1 (birch, GPU 5) | rank 0 (alder)"},
    {JOB "[rank2]: RuntimeError: CUDA error: uncorrectable NVLink error detected during the "
         "execution\n",
     "nvlink, gpu-error, on rank 2 (cedar)"},
    {"Jan  5 10:00:00 elm kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the "
     "bus.\n",
     "gpu, gpu-error, on elm, 0000:3b:00"},
    {"elm: [ 12.5] NVRM: Xid (PCI:0000:3b:00): 119, pid=1, Timeout\n",
     "gpu, gpu-error, on elm, 0000:3b:00"},
    {"elm: NVRM: Xid (PCI:0000:3b:00): 94, pid=1, Contained\n",
     "gpu, gpu-error, on elm, 0000:3b:00"},
    {"elm: NVRM: Xid (PCI:0000:3b:00): 31, pid=1, MMU Fault\n", "job, crash, on elm, 0000:3b:00"},
    {"elm: NVRM: Xid (PCI:0000:3b:00): 45, pid=1, Ch 00000008\n", "unknown, gpu-error"},
    {JOB BIRCH("Cuda failure 802 'system not yet initialized'"),
     "node, fabric-manager, on rank 1 (birch)"},
    {JOB "birch:11:9 [1] transport/nvls.cc:90 NCCL WARN Cuda failure 1 'invalid argument'\n",
     "node, fabric-manager, on rank 1 (birch)"},
    {JOB BIRCH("Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2 : CUDA error 1 "
               "'invalid argument'.") "birch:11:9 [1] NCCL INFO comm 0x1 rank 1 nranks 4 cudaDev 0 "
                                      "- Init COMPLETE\n",
     ""},
    {JOB BIRCH("MNNVL (cliqueSize 8) is available but not working on this system."),
     "node, imex, on rank 1 (birch)"},
    {JOB BIRCH("Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'"),
     "node, driver, on rank 1 (birch)"},
    {JOB "birch:11:9 [1] transport/nvls.cc:90 NCCL WARN Cuda failure 2 'out of memory'\n",
     "job, gpu-memory, on rank 1 (birch, GPU 1)"},
    {"[rank3]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 3 has a "
     "total\n" TIMEOUT("0"),
     "job, gpu-memory, on rank 3 | rank 0"},
    {JOB CEDAR("Duplicate GPU detected : rank 2 and rank 3 both on CUDA device 18000"),
     "job, duplicate-gpu, on ranks 2-3 (cedar)"},
    {JOB BIRCH("nvmlDeviceGetHandleByPciBusId() failed: Not Found"),
     "job, gpu-binding, on rank 1 (birch)"},
    {JOB "[rank1]: RuntimeError: CUDA error: an illegal memory access was encountered\n",
     "job, crash, on rank 1 (birch)"},
    {JOB BIRCH("Cuda failure 'unspecified launch failure'"), "unknown, gpu-error"},

    /* InfiniBand and RoCE */
    {JOB ALDER(OLD_STATUS("192.0.2.2", "12")) CEDAR(STATUS("192.0.2.1", "5"))
         BIRCH(PORT("error(10)")),
     "nic, port-down, on birch, mlx5_4 | ranks 0,2 (alder, cedar)"},
    {JOB BIRCH(PORT("error(10)")) BIRCH(PORT("active(9)")) CEDAR("Cuda failure 2 'out of memory'"),
     "job, gpu-memory, on rank 2 (cedar, GPU 0); nic, port-down, on birch, mlx5_4"},
    {JOB ALDER(PORT("error(10)")) BIRCH(PORT("error(10)")) CEDAR(PORT("error(10)")),
     "rail, port-down"},
    {JOB BIRCH(PORT("active(9)"))
         BIRCH("NET/IB : mlx5_4:1 Got async event : client reregistration"),
     ""},
    {JOB ALDER(STATUS("192.0.2.2", "IBV_WC_RETRY_EXC_ERR(12)")) CEDAR(STATUS("192.0.2.2", "12")),
     "unknown, peer-unreachable, on birch | ranks 0,2 (alder, cedar)"},
    {JOB BIRCH(STATUS("192.0.2.1", "12")) BIRCH(STATUS("192.0.2.3", "12")),
     "unknown, peer-unreachable, on birch, mlx5_2"},
    {JOB ALDER(STATUS("192.0.2.2", "12")) BIRCH(STATUS("192.0.2.1", "12")),
     "unknown, peer-unreachable"},
    {JOB ALDER(STATUS("192.0.2.2", "11")) BIRCH(OLD_STATUS("192.0.2.1", "4")),
     "node, ib-protection, on rank 1 (birch) | rank 0 (alder)"},
    {JOB BIRCH(OLD_STATUS("192.0.2.1", "1")), "job, mismatch, on rank 1 (birch)"},
    {JOB ALDER(STATUS("192.0.2.2", "5")), "unknown, error"},
    {JOB BIRCH("Call to ibv_create_cq failed with error Cannot allocate memory"),
     "node, memlock, on rank 1 (birch)"},
    {JOB BIRCH("Call to ibv_reg_mr failed"), "node, memlock, on rank 1 (birch)"},
    {JOB BIRCH("Call to ibv_reg_mr_iova2 failed with error Bad address"),
     "node, no-gpudirect, on rank 1 (birch)"},
    {JOB BIRCH("Call to ibv_modify_qp failed with 101 Network is unreachable, on dev mlx5_1:1, "
               "curr state INIT"),
     "job, roce-route, on rank 1 (birch, mlx5_1)"},
    {JOB BIRCH("Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_1:1, "
               "retrying after 100 msec"),
     ""},
    {JOB BIRCH("NET/IB : Attempted to connect incompatible devices: [0]mlx5_0:1/IB and "
               "[1]mlx5_1:1/RoCE."),
     "job, interface, on rank 1 (birch)"},

    /* Hosts, settings and sockets */
    {JOB BIRCH("Error: failed to extend /dev/shm/nccl-a to 9637892 bytes"),
     "job, shm, on rank 1 (birch)"},
    {JOB BIRCH("Error while attaching to shared memory segment /dev/shm/nccl-a (size 9)"),
     "node, shm, on rank 1 (birch)"},
    {BIRCH("Bootstrap : no socket interface found"), "job, interface, on birch"},
    {JOB BIRCH("socketTryAccept: Accept failed: Too many open files"),
     "job, open-files, on rank 1 (birch)"},
    {BIRCH("Error: network Example not found."), "job, settings, on birch"},
    {JOB BIRCH("Error : no algorithm/protocol available for function Broadcast"), ""},
    {JOB BIRCH(
         "No algorithm/protocol available for function Broadcast") "[rank1]: ncclInvalidUsage: "
                                                                   "This usually\n",
     "job, settings, on rank 1 (birch)"},
    {JOB BIRCH("Mismatched NCCL version detected : rank 1 version 22809 rank 0 version 22707"),
     "job, mismatch, on rank 1 (birch)"},
    {JOB BIRCH("Message truncated : receiving 8 bytes instead of 4"),
     "job, mismatch, on rank 1 (birch)"},
    {JOB "srun: error: birch: task 1: Out Of Memory\n" ALDER(CLOSED("birch")),
     "job, host-memory, on birch | rank 0 (alder)"},
    {JOB "srun: error: Node failure on cedar\n", "node, process-died, on cedar"},
    {RANK("alder", "10", "0", "192.0.2.1") "birch:11:9 [0] NCCL INFO Bootstrap : Using "
                                           "docker0:198.51.100.1<0>\n" ALDER(
                                               "socketPollConnect: connect to 198.51.100.1<4000> "
                                               "returned No route to host, exceeded error retry "
                                               "count after 35 attempts"),
     "job, interface, on birch, docker0 | rank 0 (alder)"},
    {JOB ALDER("socketStartConnect: Connect to 192.0.2.2<4000> failed : Connection refused"),
     "unknown, peer-unreachable, on birch | rank 0 (alder)"},
    {JOB ALDER(CLOSED("birch.example.org")) BIRCH(CLOSED("cedar")),
     "unknown, peer-unreachable, on cedar | ranks 0-1 (alder, birch)"},
    {JOB ALDER(CLOSED("birch")) ALDER(CLOSED("cedar")), "unknown, peer-unreachable"},
    {"alder [5] socket.cc:4 NCCL WARN socketProgressOpt: Call to recv from 2001:db8::7%eth0<4000> "
     "failed : Connection reset by peer\n",
     "unknown, peer-unreachable, on 2001:db8::7 | alder"},
    {JOB "slurmstepd: error: *** JOB 7 ON alder CANCELLED AT 2026-01-05T10:00:00 DUE TO TIME LIMIT "
         "***\n" ALDER(CLOSED("birch")),
     "job, cancelled"},

    /* Processes */
    {"mpirun noticed that process rank 2 with PID 0 on node cedar exited on signal 11 "
     "(Segmentation fault).\n",
     "unknown, process-died, on rank 2 (cedar)"},
    {"mpirun noticed that process rank 2 with PID 0 on node cedar exited on signal 6 (Aborted).\n",
     "unknown, error"},
    {"srun: error: birch: task 1: Segmentation fault (core dumped)\n",
     "unknown, process-died, on birch"},
    {TORCHRUN("-9"), "unknown, process-died, on rank 1 (birch) | rank 0 (alder)"},
    {"[rank1]: KeyError: 'label'\n[rank0]: RuntimeError: Connection reset by peer\n" TORCHRUN("1"),
     "job, crash, on rank 1 (birch) | rank 0 (alder)"},
    {"[rank1]: ncclSystemError: System call\n[rank1]: Last error:\nError while creating shared "
     "memory segment /dev/shm/nccl-a\n",
     "job, shm, on rank 1"},
    {"# Out of bounds values : 8 FAILED\n", "unknown, wrong-data"},
    {"alder: Test timeout (600s) common.cu:401\n", "unknown, hang"},

    /* PyTorch's watchdog */
    {JOB TIMEOUT("0") TIMEOUT("2") TIMEOUT("3") BIRCH(""),
     "unknown, never-arrived, on rank 1 (birch) | ranks 0,2-3 (alder, cedar)"},
    {TIMEOUT("0") TIMEOUT("1") TIMEOUT("3"), "unknown, never-arrived, on rank 2 | ranks 0-1,3"},
    {JOB TIMEOUT("0") TIMEOUT("2") TIMEOUT("3") BIRCH(CLOSED("alder")) TORCHRUN("-9"),
     "unknown, never-arrived, on rank 1 (birch) | ranks 0,2-3 (alder, cedar)"},
    {JOB TIMEOUT("0"), "unknown, hang"},
    {JOB TIMEOUT("0") TIMEOUT("1") TIMEOUT("2") TIMEOUT("3"), "unknown, hang"},
    {TIMEOUT("0") TIMEOUT("1") CALL("2", "OpType=BROADCAST, NumelIn=8, NumelOut=8"),
     "job, mismatch"},
    {TIMEOUT("0") CALL("1", "OpType=ALLREDUCE, NumelIn=9, NumelOut=9"), "job, mismatch"},
    {CALL("0", "OpType=ALLTOALL_BASE, NumelIn=8, NumelOut=8")
         CALL("1", "OpType=ALLTOALL_BASE, NumelIn=9, NumelOut=9"),
     "unknown, hang"},
    {JOB TIMEOUT("0") "[rank3]:[E1 1.cpp:1] [PG ID 0 PG GUID 0(default_pg) Rank 3] Received a dump "
                      "signal due to a collective timeout from rank 0. Last enqueued NCCL work: 6, "
                      "last completed NCCL work: 6.\n",
     "unknown, never-arrived, on rank 3 (cedar) | rank 0 (alder)"},
    {JOB TIMEOUT(
         "0") "\t - [1, 2] finished collective #6, but didn't join collective #7 (count from 1)\n",
     "unknown, never-arrived, on ranks 1-2 (birch, cedar) | rank 0 (alder)"},

    /* NCCL's diagnostics */
    {JOB "alder:10 NCCL DIAG [INFO] p2p: only 54/56 GPU-to-GPU peer accesses passed verification\n",
     "nvlink, wrong-data"},
    {JOB "alder:10 NCCL DIAG [INFO] net bw: same-rail rank 1 (birch): 91.0 Gbit/s, >30% off median "
         "380.0 Gbit/s in comm 0x1\n",
     "nic, slow, on rank 1 (birch)"},
    {JOB "alder:10 NCCL DIAG [INFO] net bw: same-rail rank 1 (birch): 391.0 Gbit/s, >30% off "
         "median 180.0 Gbit/s in comm 0x1\n",
     ""},
    {JOB "alder:10 NCCL DIAG [INFO] ECC: uncorrected volatile errors on rank(s) {2,3} (worst=4) "
         "across 4 ranks\n",
     "gpu, counters, on ranks 2-3 (cedar)"},
    {JOB "alder:10 NCCL DIAG [OK] ECC: no uncorrected volatile errors across 4 ranks\n", ""},
    {JOB "alder:10 NCCL DIAG [INFO] NVLink: inactive link(s) on rank(s) 1 across 4 ranks\n",
     "nvlink, counters, on rank 1 (birch)"},
    {JOB "alder:10 NCCL DIAG [INFO] Xid 48 detected 2 times on host cedar. For the recommended "
         "response, see\n",
     "gpu, gpu-error, on cedar"},
    {JOB "alder:10 NCCL DIAG [INFO] Xid 63 detected 2 times on host cedar. No user action or "
         "further investigation is required\n",
     ""},

    /* RAS */
    {JOB "#0-0 (1) MISMATCH\n  Communicator ranks have different AllReduce operation counts\n  3 "
         "ranks have launched up to operation 9\n  Rank 1 has launched up to operation 8 -- GPU 0 "
         "managed by process 11 on node 192.0.2.2\n",
     "unknown, never-arrived, on rank 1 (birch)"},
    {"#0-0 (1) MISMATCH\n  Communicator ranks have different AllReduce operation counts\n  3 ranks "
     "have launched up to operation 9\n  Rank 1 has launched up to operation 10 -- GPU 0 managed "
     "by process 11 on node 192.0.2.2\n",
     "job, mismatch"},
    {"Communicators... (2.0s)\nDEAD\n  1 job process is considered dead (unreachable via the RAS "
     "network)\n  Process 11 on node 192.0.2.2 managing GPU 3\n",
     "unknown, process-died, on 192.0.2.2"},
    {"Communicators... (0.0s)\n#0-0 (1) ERROR\n  Asynchronous error on 1 rank\n  Rank 1 reported "
     "Remote process error -- GPU 0 managed by process 11 on node 192.0.2.2\n",
     "unknown, error, on rank 1 (192.0.2.2)"},
    {RAS(RAS_COMM(RAS_RANK("0", "3", "0") RAS_RANK("1", "3", "0"))), ""},
    {RAS(RAS_COMM(RAS_RANK("0", "3", "0") RAS_RANK("1", "2", "0"))
             RAS_COMM(RAS_RANK("1", "5", "0") RAS_RANK("2", "4", "0"))),
     "unknown, never-arrived, on rank 2 (192.0.2.2) | ranks 0-1 (192.0.2.0, 192.0.2.1)"},
    {RAS(RAS_COMM(RAS_RANK("0", "3", "0") RAS_RANK("1", "2", "1"))), "job, mismatch"},
    {RAS(RAS_COMM(RAS_RANK("0", "3", "0") "{\"rank\": 1, \"host\": \"192.0.2.1\", \"nvml_dev\": 2 "
                                          "\"status\": {\"unresponsive\": true}}")),
     "unknown, process-died, on rank 1 (192.0.2.1)"},

    /* A torn line proves nothing */
    {JOB "birch:11:9 [0] net.cc:7 NCCL WARN NET/IB : Got completion from peer 192.0.2.1<4000> with "
         "error 1"
         "alder:10:9 [0] NCCL INFO Using network IB\n",
     ""},
    {JOB "birch:11:9 [0] net.cc:7 NCCL WARN NET/IB : Got completion from peer 192.0.2.1<4000> with "
         "error 1",
     "unknown, error"},
    {JOB "alder:10:9 [0] NCCL INFO Cuda failure 2 'out of memory'; trying a smaller size\n", ""},
};

static void describe(const nh_faults *faults, nh_text *text)
{
    for (size_t i = 0; i < faults->count; i++) {
        const nh_fault *fault = &faults->items[i];
        nh_text_separate(text, "; ");
        nh_text_add_fault_name(text, fault);
        if (fault->victim_ranks.count || fault->victim_hosts.count)
            nh_text_add(text, " | ");
        nh_text_add_fault_place(
            text, &(nh_fault){.ranks = fault->victim_ranks, .hosts = fault->victim_hosts});
        assert_true(fault->lines.count && fault->evidence.length && fault->action);
    }
}

TEST(each_job_gets_its_fault)
{
    int wrong = 0;
    for (size_t i = 0; i < NH_COUNT(jobs); i++) {
        char *path = (char *)scratch_file(jobs[i].log, strlen(jobs[i].log));
        NH_AUTO(nh_diagnosis) diagnosis = {0};
        NH_AUTO(nh_text) text = {0};
        nh_error error;
        assert_true(nh_diagnosis_make(&(nh_strings){&path, 1}, 0, &diagnosis, &error));
        describe(&diagnosis.faults, &text);
        if (strcmp(nh_text_str(&text), jobs[i].faults) != 0) {
            print_error("job %zu: '%s', and not '%s'\n", i, nh_text_str(&text), jobs[i].faults);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void read_log(const char *log, nh_log_events *events)
{
    nh_error error;
    nh_input *input = nh_input_open(scratch_file(log, strlen(log)), &error);
    nh_log_events_read(events, input);
    assert_true(nh_input_close(input, &error));
}

TEST(each_cause_has_a_job)
{
    NH_AUTO(nh_log_events) events = {0};
    for (size_t i = 0; i < NH_COUNT(jobs); i++)
        read_log(jobs[i].log, &events);
    for (size_t i = 0; i < nh_cause_count; i++)
        if (!events.counts[i] && nh_causes[i].chain != NH_CHAIN_HARMLESS)
            fail_msg("no job has '%s'", nh_causes[i].patterns[0]);
}

TEST(repeated_lines_take_no_memory)
{
    NH_AUTO(nh_text) log = {0};
    NH_AUTO(nh_log_events) events = {0};
    for (int i = 0; i < 1000; i++)
        nh_text_printf(&log, BIRCH("Connection closed by remote peer alder<%d>"), i);
    read_log(log.data, &events);
    assert_int_equal(events.count, 1);
    assert_int_equal(events.items[0]->lines, 1000);
}

RUN_TESTS(T(each_job_gets_its_fault), T(each_cause_has_a_job), T(repeated_lines_take_no_memory))
