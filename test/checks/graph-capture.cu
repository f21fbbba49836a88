// checks: graph-capture
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
constexpr auto Global = cudaStreamCaptureModeGlobal;

static float *scratch() {
  float *p;
  cudaMalloc(&p, 128);
  return p;
}

void forbidden(float *p, cudaStream_t stream, cudaGraph_t *graph) {
  float *pooled;
  cudaStreamBeginCapture(stream, Global);
  fill<<<1, 32, 0, stream>>>(scratch()); // expect: graph-capture
  cudaStreamSynchronize(stream); // expect: graph-capture
  thrust::fill(thrust::cuda::par.on(stream), p, p + 32, 0.f); // expect: graph-capture
  thrust::fill(thrust::cuda::par_nosync.on(stream), p, p + 32, 0.f);
  cudaMallocAsync(&pooled, 128, stream);
  cudaFreeAsync(pooled, stream);
  cudaStreamEndCapture(stream, graph);
  cudaDeviceSynchronize();
}

void relaxed(cudaStream_t stream, cudaGraph_t *graph) {
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  fill<<<1, 32, 0, stream>>>(scratch());
  cudaDeviceSynchronize(); // expect: graph-capture
  cudaStreamEndCapture(stream, graph);
}

void optional(float *p, bool captures, cudaStream_t stream, cudaGraph_t *graph) {
  if (captures) cudaStreamBeginCapture(stream, Global);
  fill<<<1, 32, 0, stream>>>(p);
  if (!captures) cudaStreamSynchronize(stream);
  if (captures) cudaStreamEndCapture(stream, graph);
}

void escapes(float *p, cudaStream_t stream, cudaGraph_t *graph) {
  cudaStreamBeginCapture(stream, Global);
  cudaMemset(p, 0, 128); // expect: graph-capture
  fill<<<1, 32>>>(p); // expect: graph-capture
  cudaStreamEndCapture(stream, graph);
}

void ofDefaultStream(cudaGraph_t *graph) {
  cudaStreamBeginCapture(cudaStreamPerThread, Global);
  cudaStreamEndCapture(cudaStreamPerThread, graph);
  cudaStreamBeginCapture(0, Global); // expect: graph-capture
  cudaStreamEndCapture(0, graph);
}

template <bool Works, bool Joins> void fork(float *p, cudaGraph_t *graph) {
  cudaStream_t own, side;
  cudaEvent_t forked, joined;
  cudaStreamCreate(&own);
  cudaStreamCreate(&side);
  cudaEventCreate(&forked);
  cudaEventCreate(&joined);
  cudaStreamBeginCapture(own, Global);
  cudaEventRecord(forked, own);
  cudaStreamWaitEvent(side, forked);
  if (Works) fill<<<1, 32, 0, side>>>(p);
  cudaEventRecord(joined, side);
  if (Joins) cudaStreamWaitEvent(own, joined);
  cudaStreamEndCapture(own, graph);
}
template void fork<true, true>(float *, cudaGraph_t *);
template void fork<false, false>(float *, cudaGraph_t *);

void neverJoins(float *p, cudaStream_t own, cudaEvent_t forked, cudaGraph_t *graph) {
  cudaStream_t side;
  cudaStreamCreate(&side);
  cudaStreamBeginCapture(own, Global);
  cudaEventRecord(forked, own);
  cudaStreamWaitEvent(side, forked);
  fill<<<1, 32, 0, side>>>(p);
  cudaStreamEndCapture(own, graph); // expect: graph-capture
}

void waitsForEarlierWork(cudaStream_t stream, cudaEvent_t ready, cudaGraph_t *graph) {
  cudaEventRecord(ready, stream);
  cudaStreamBeginCapture(stream, Global);
  cudaStreamWaitEvent(stream, ready, cudaEventWaitExternal);
  cudaStreamWaitEvent(stream, ready); // expect: graph-capture
  cudaStreamEndCapture(stream, graph);
}

void results(float *p, float *warm, float *host, cudaStream_t stream) {
  cudaGraph_t graph;
  cudaGraphExec_t run;
  fill<<<1, 32, 0, stream>>>(warm);
  cudaStreamBeginCapture(stream, Global);
  fill<<<1, 32, 0, stream>>>(p);
  fill<<<1, 32, 0, stream>>>(warm);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&run, graph, 0);
  cudaMemcpy(host, warm, 128, cudaMemcpyDeviceToHost);
  cudaMemcpy(host, p, 128, cudaMemcpyDeviceToHost); // expect: graph-capture
  cudaGraphLaunch(run, stream);
  cudaStreamSynchronize(stream);
  cudaMemcpy(host, p, 128, cudaMemcpyDeviceToHost);
}
