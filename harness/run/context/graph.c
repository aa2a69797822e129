#include "run/context/context.h"

nh_status nh_graph_begin(nh_case *c, cudaStream_t stream)
{
    NH_TRY(nh_graph_close(c));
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

static cudaError_t release(nh_case *c, const char **function)
{
    if (c->captured_stream && cudaStreamEndCapture(c->captured_stream, &c->graph) != cudaSuccess)
        c->graph = NULL;
    cudaError_t first = c->graph_exec ? cudaGraphExecDestroy(c->graph_exec) : cudaSuccess;
    cudaError_t second = c->graph ? cudaGraphDestroy(c->graph) : cudaSuccess;
    c->captured_stream = NULL;
    c->graph_exec = NULL;
    c->graph = NULL;
    *function = first != cudaSuccess ? "cudaGraphExecDestroy" : "cudaGraphDestroy";
    return first != cudaSuccess ? first : second;
}

nh_status nh_graph_close(nh_case *c)
{
    const char *function;
    cudaError_t error = release(c, &function);
    return nh_check_cuda(c, function, error);
}

void nh_graph_abandon(nh_case *c)
{
    const char *function;
    release(c, &function);
}
