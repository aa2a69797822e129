#include "run/context/context.h"

nh_status nh_graph_begin(nh_case *c, cudaStream_t stream)
{
    NH_TRY(nh_check_cuda(c, "cudaGraphExecDestroy", nh_graph_release(c)));
    /* Thread-local, since NCCL's own threads allocate while they connect. */
    NH_CUDA(c, cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    c->captured_stream = stream;
    return NH_OK;
}

nh_status nh_graph_end(nh_case *c, cudaGraphExec_t *graph)
{
    cudaStream_t stream = c->captured_stream;
    NH_ASSERT(c, stream, "nh_graph_end without nh_graph_begin");
    c->captured_stream = NULL;
    NH_CUDA(c, cudaStreamEndCapture(stream, &c->graph));
    NH_CUDA(c, cudaGraphInstantiate(&c->graph_exec, c->graph, 0));
    *graph = c->graph_exec;
    return NH_OK;
}

cudaError_t nh_graph_release(nh_case *c)
{
    if (c->captured_stream && cudaStreamEndCapture(c->captured_stream, &c->graph) != cudaSuccess)
        c->graph = NULL;
    cudaError_t first = c->graph_exec ? cudaGraphExecDestroy(c->graph_exec) : cudaSuccess;
    cudaError_t second = c->graph ? cudaGraphDestroy(c->graph) : cudaSuccess;
    c->captured_stream = NULL;
    c->graph_exec = NULL;
    c->graph = NULL;
    return first != cudaSuccess ? first : second;
}
