__global__ void k(cudaTextureObject_t t, cudaSurfaceObject_t s, float4 *o) {
  *o = tex2D<float4>(t, 1, 2);
  o->x = tex1Dfetch<float>(t, 1) + tex2DLayered<float>(t, 1, 1, 1);
  surf2Dwrite(*o, s, 0, 0);
}
