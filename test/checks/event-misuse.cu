// checks: event-misuse
__global__ void work() {}
void records(cudaEvent_t event);

void joins(cudaStream_t into, cudaStream_t left, cudaStream_t right, cudaEvent_t a, cudaEvent_t b) {
  cudaEventRecord(a, left);
  cudaEventRecord(a, right); // expect: event-misuse
  cudaStreamWaitEvent(into, a);
  cudaEventRecord(b, left);
  cudaStreamWaitEvent(into, b);
  cudaEventRecord(b, right);
  cudaStreamWaitEvent(into, b);
}

void keepsTheLast(cudaStream_t into, cudaStream_t from, cudaEvent_t a, cudaEvent_t b, int n) {
  for (int i = 0; i < n; ++i) cudaEventRecord(a, from);
  cudaStreamWaitEvent(into, a);
  cudaEventRecord(b, into);
  cudaEventRecord(b, from);
  cudaStreamWaitEvent(into, b);
}

void joinsAll(const cudaStream_t *streams, const cudaEvent_t *each, cudaEvent_t one, int n) {
  for (int i = 0; i < n; ++i) cudaEventRecord(each[i], streams[i]);
  for (int i = 0; i < n; ++i) cudaEventSynchronize(each[i]);
  for (int i = 0; i < n; ++i) cudaEventRecord(one, streams[i]); // expect: event-misuse
  cudaEventSynchronize(one);
}

void unrecorded(cudaStream_t from, cudaStream_t into, int n) {
  cudaEvent_t late, handed, reused;
  cudaEventCreate(&late);
  cudaEventCreate(&handed);
  cudaEventCreate(&reused);
  cudaStreamWaitEvent(into, late); // expect: event-misuse
  cudaEventRecord(late, from);
  for (int i = 0; i < n; ++i) {
    cudaEventSynchronize(reused);
    cudaEventRecord(reused, from);
  }
  records(handed);
  cudaEventSynchronize(handed);
}

struct Slot {
  cudaEvent_t free;
  Slot() { cudaEventCreate(&free); }
  ~Slot() { cudaEventSynchronize(free); }
  void use(cudaStream_t stream) {
    cudaEventSynchronize(free);
    cudaEventRecord(free, stream);
  }
};
void slots(cudaStream_t stream) {
  Slot used, idle;
  used.use(stream);
}

float times() {
  cudaEvent_t start, stop, never, plain;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventCreate(&never);
  cudaEventCreateWithFlags(&plain, cudaEventDisableTiming);
  float time;
  cudaEventRecord(start);
  work<<<1, 1>>>();
  cudaEventRecord(stop);
  cudaEventRecord(plain);
  cudaEventElapsedTime(&time, start, stop); // expect: event-misuse
  cudaEventSynchronize(plain);
  cudaEventElapsedTime(&time, start, stop);
  cudaEventElapsedTime(&time, never, stop); // expect: event-misuse
  cudaEventElapsedTime(&time, start, plain); // expect: event-misuse
  return time;
}

void severalDevices() {
  cudaStream_t streams[2];
  cudaEvent_t events[2];
  for (int i = 0; i < 2; ++i) {
    cudaSetDevice(i);
    cudaStreamCreate(&streams[i]);
    cudaEventCreate(&events[i]);
  }
  for (int i = 0; i < 2; ++i) cudaEventRecord(events[i], streams[i]);
  for (int i = 0; i < 2; ++i) cudaStreamWaitEvent(streams[1 - i], events[i]);
  cudaEventRecord(events[0], streams[1]); // expect: event-misuse
  cudaSetDevice(0);
  cudaEventRecord(events[1]); // expect: event-misuse
}

void deviceMayChange(bool other) {
  cudaEvent_t event;
  cudaSetDevice(1);
  if (other) cudaSetDevice(0);
  cudaEventCreate(&event);
  cudaSetDevice(1);
  if (!other) cudaEventRecord(event);
}
