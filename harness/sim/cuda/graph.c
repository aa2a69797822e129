/* Stream capture. Only NCCL's kernels can be captured; any other call on the stream is refused. */
#include "base/memory.h"
#include "sim/cuda/sim.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A graph and its executable forms are one shared object. */
struct CUgraph_st {
    nh_sim_node *nodes;
    size_t count;
    atomic_int holders;
};

static _Thread_local cudaStream_t captured_stream;
static _Thread_local cudaGraph_t capture;

bool nh_sim_is_capturing(cudaStream_t stream)
{
    return capture && stream == captured_stream;
}

void nh_sim_capture(nh_sim_node node)
{
    *NH_APPEND(capture->nodes, capture->count) = node;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    (void)mode;
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, stream));
    NH_SIM_CHECK(stream && !capture ? cudaSuccess : cudaErrorStreamCaptureUnsupported);
    captured_stream = stream;
    capture = nh_calloc(1, sizeof(*capture));
    capture->holders = 1;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    NH_SIM_REQUIRE(nh_sim_is_capturing(stream));
    *pGraph = capture;
    capture = NULL;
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
