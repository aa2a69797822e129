/* Stream capture. Only NCCL's kernels can be captured; any other call on the stream is refused. */
#include "base/memory.h"
#include "sim/cuda/sim.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A graph and its executable forms are one shared object. */
struct CUgraph_st {
    struct CUgraph_st *next; /* these two while it is being captured */
    cudaStream_t stream;
    nh_sim_node *nodes;
    size_t count;
    atomic_int holders;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cudaGraph_t captures;

static cudaGraph_t capture_of(cudaStream_t stream, bool end)
{
    pthread_mutex_lock(&lock);
    cudaGraph_t *link = &captures;
    while (*link && (*link)->stream != stream)
        link = &(*link)->next;
    cudaGraph_t graph = *link;
    if (graph && end)
        *link = graph->next;
    pthread_mutex_unlock(&lock);
    return graph;
}

bool nh_sim_is_capturing(cudaStream_t stream)
{
    return capture_of(stream, false);
}

cudaError_t nh_sim_enter_stream(const char *function, cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_enter_context(function));
    if (nh_sim_is_capturing(stream)) {
        nh_complain("simulator: %s is not supported on a stream that is capturing", function);
        return nh_sim_result(cudaErrorStreamCaptureUnsupported);
    }
    return nh_sim_stream_is_valid(stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

void nh_sim_capture(cudaStream_t stream, nh_sim_node node)
{
    cudaGraph_t graph = capture_of(stream, false);
    if (graph)
        *NH_APPEND(graph->nodes, graph->count) = node;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    (void)mode;
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, stream));
    if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread) {
        nh_complain("simulator: %s is not supported on a default stream", __func__);
        return nh_sim_result(cudaErrorStreamCaptureUnsupported);
    }
    cudaGraph_t graph = nh_calloc(1, sizeof(*graph));
    pthread_mutex_lock(&lock);
    *graph = (struct CUgraph_st){.next = captures, .stream = stream, .holders = 1};
    captures = graph;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    /* Even after an error, since the stream may be recycled. */
    cudaGraph_t graph = capture_of(stream, true);
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    NH_SIM_REQUIRE(graph);
    *pGraph = graph;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus)
{
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    *pCaptureStatus =
        nh_sim_is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags)
{
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    NH_SIM_REQUIRE(graph && !flags);
    graph->holders++;
    *pGraphExec = (cudaGraphExec_t)graph;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return cudaGraphInstantiate(pGraphExec, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, stream));
    cudaGraph_t graph = (cudaGraph_t)graphExec;
    NH_SIM_REQUIRE(graph);
    for (size_t i = 0; i < graph->count; i++)
        graph->nodes[i].launch(graph->nodes[i].argument, stream);
    return cudaSuccess;
}

static cudaError_t release(const char *function, cudaGraph_t graph)
{
    NH_SIM_CHECK((cudaError_t)nh_sim_enter(function));
    NH_SIM_REQUIRE(graph);
    if (--graph->holders)
        return cudaSuccess;
    for (size_t i = 0; i < graph->count; i++)
        graph->nodes[i].destroy(graph->nodes[i].argument);
    free(graph->nodes);
    free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return release(__func__, graph);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    return release(__func__, (cudaGraph_t)graphExec);
}
