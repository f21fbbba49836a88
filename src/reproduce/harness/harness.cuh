// What a reproducer needs to set up one launch, and to say what came of it.
// run.py gives it these variables:
//   REPRO_LOG     the file for what the probes have seen
//   REPRO_POISON  the bits that unwritten shared memory and absent lanes give
//   REPRO_EXACT   if set, a buffer of known size has no guard bytes round it
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <initializer_list>
#include <type_traits>
#include <unistd.h>
#include <vector>

// For the probes.
extern "C" {
__device__ void *repro_log;
__device__ unsigned repro_count, repro_poison, repro_gate;
}

namespace repro {

constexpr long long GuardBytes = 16 << 20, AllSharedBytes = -1;
constexpr unsigned MaxRecords = 1 << 21, RecordBytes = 32;
constexpr std::chrono::seconds Patience(5);

void scenario();

/// Destructors would wait for a kernel that hangs.
[[noreturn]] inline void end() {
  std::fflush(nullptr);
  _exit(0);
}

[[noreturn]] inline void cannotRun(const char *why) {
  std::printf("\nrepro cannot %s\n", why);
  end();
}

inline void check(cudaError_t status, const char *what) {
  if (status == cudaSuccess)
    return;
  std::printf("\nrepro cannot %s: %s\n", what, cudaGetErrorString(status));
  end();
}

__global__ void fillWords(uint64_t *words, size_t count, uint64_t bits, uint64_t step) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    words[i] = bits + i % 7 * step;
}

/// The second hash is of the signs and exponents of floats alone.
__global__ void hashBytes(const unsigned char *bytes, size_t count, unsigned long long *hashes) {
  unsigned long long all = 0, coarse = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const unsigned long long own = bytes[i] * ((i + 1) * 0x9E3779B97F4A7C15 >> 7 | 1);
    all += own;
    coarse += i % 4 == 3 ? own : 0;
  }
  atomicAdd(hashes, all);
  atomicAdd(hashes + 1, coarse);
}

/// The bytes from low to high, counted from a buffer's pointer.
struct Extent {
  long long low, high;
  char *pointer = nullptr;
};

inline Extent exactly(long long bytes) {
  return std::getenv("REPRO_EXACT") ? Extent{0, bytes} : Extent{-GuardBytes, bytes + GuardBytes};
}

inline Extent atLeast(long long low, long long high) {
  return {low / 1024 * 1024 - GuardBytes, high + GuardBytes};
}

template <class T> Extent symbol(const T &variable) {
  void *pointer = nullptr;
  const void *own = const_cast<const std::remove_cv_t<std::remove_all_extents_t<T>> *>(
      reinterpret_cast<const volatile std::remove_all_extents_t<T> *>(&variable));
  check(cudaGetSymbolAddress(&pointer, own), "a variable is not on the device");
  return {0, sizeof(T), static_cast<char *>(pointer)};
}

inline std::vector<Extent> &allBuffers() {
  static std::vector<Extent> all;
  return all;
}

/// It begins as zeros, or as the variable is initialised.
class Buffer {
public:
  Buffer(const char *name, Extent given) : own(given) {
    if (!own.pointer) {
      check(cudaMalloc(&own.pointer, own.high - own.low), "no room for a buffer");
      cudaMemset(own.pointer, 0, own.high - own.low);
      own.pointer -= own.low;
    }
    allBuffers().push_back(own);
    if (name)
      std::printf("repro buffer %llu %s\n", (unsigned long long)own.pointer, name);
  }

  void *at(long long offset) const { return own.pointer + offset; }

  /// With numbers between 1 and 2, of 2, 4 or 8 bytes.
  void fillWithReals(int bytes) const {
    const uint64_t each = bytes == 2 ? 0x0001000100010001 : bytes == 4 ? 0x0000000100000001 : 1;
    const uint64_t one = bytes == 2 ? 0x3C00 : bytes == 4 ? 0x3F800000 : 0x3FF0000000000000;
    const uint64_t eighth = bytes == 2 ? 0x80 : bytes == 4 ? 1 << 20 : uint64_t{1} << 49;
    fill(one * each, eighth * each);
  }

  void fillWithPointers() const {
    fill((uint64_t)Buffer(nullptr, atLeast(0, 7 * GuardBytes)).at(0), GuardBytes);
  }

  template <class T>
  using Literal = std::conditional_t<std::is_floating_point<T>::value, double, T>;

  template <class T> void set(long long offset, std::initializer_list<Literal<T>> values) const {
    write(offset, std::vector<T>(values.begin(), values.end()));
  }

  template <class T> void ramp(long long offset, size_t count, T first, long long step) const {
    std::vector<T> values(count);
    for (size_t i = 0; i < count; ++i)
      values[i] = first + i * step;
    write(offset, values);
  }

private:
  void fill(uint64_t bits, uint64_t step) const {
    fillWords<<<256, 256>>>((uint64_t *)at(own.low), (own.high - own.low) / 8, bits, step);
  }

  /// What the run reads past the end of a buffer is left out.
  template <class T> void write(long long offset, const std::vector<T> &values) const {
    const long long end = offset + values.size() * sizeof(T);
    const long long low = offset < own.low ? own.low : offset, high = end > own.high ? own.high : end;
    if (low < high)
      check(cudaMemcpy(at(low), (const char *)values.data() + (low - offset), high - low,
                       cudaMemcpyHostToDevice),
            "a buffer cannot be filled");
  }

  Extent own;
};

class Launch {
public:
  template <class... Parameters>
  explicit Launch(void (*kernel)(Parameters...)) : kernel((const void *)kernel) {
    for (size_t i = 0; i < sizeof...(Parameters); ++i)
      arguments.push_back(std::calloc(1, 1 << 15));
  }

  /// A parameter, or its field at an offset.
  template <class T> T &argument(size_t position, size_t offset = 0) {
    if (position >= arguments.size())
      cannotRun("the kernel's parameters have changed");
    return *(T *)((char *)arguments[position] + offset);
  }

  void inClustersOf(dim3 size) {
    attributes.push_back({cudaLaunchAttributeClusterDimension});
    attributes.back().val.clusterDim = {size.x, size.y, size.z};
  }

  void makeCooperative() {
    attributes.push_back({cudaLaunchAttributeCooperative});
    attributes.back().val.cooperative = 1;
    isGated = 0;
  }

  [[noreturn]] void start(dim3 grid, dim3 block, long long sharedBytes) {
    cudaDeviceProp device;
    cudaFuncAttributes needs;
    check(cudaGetDeviceProperties(&device, 0), "no GPU");
    check(cudaFuncGetAttributes(&needs, kernel), "the kernel does not load");
    if (sharedBytes == AllSharedBytes)
      sharedBytes = device.sharedMemPerBlockOptin - needs.sharedSizeBytes;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sharedBytes),
          "the GPU has too little shared memory");
    prepareProbes();
    check(cudaDeviceSynchronize(), "the buffers cannot be set up");
    const cudaLaunchConfig_t config = {grid,    block,             (size_t)sharedBytes,
                                       nullptr, attributes.data(), (unsigned)attributes.size()};
    check(cudaLaunchKernelExC(&config, kernel, arguments.data()), "the launch is refused");
    report(wait());
    end();
  }

private:
  /// The log is in the host's memory, so that it outlasts a hang or a trap.
  void prepareProbes() {
    if (std::getenv("REPRO_LOG")) {
      check(cudaMallocHost(&log, MaxRecords * RecordBytes), "no room for the log");
      std::memset(log, 0, MaxRecords * RecordBytes);
    }
    cudaMemcpyToSymbol(repro_log, &log, sizeof log);
    const char *given = std::getenv("REPRO_POISON");
    const unsigned bits = given ? std::strtoul(given, nullptr, 0) : 0;
    cudaMemcpyToSymbol(repro_poison, &bits, sizeof bits);
    cudaMemcpyToSymbol(repro_gate, &isGated, sizeof isGated);
  }

  /// A kernel hangs once it has begun and then logs nothing for a while. On a
  /// busy GPU, it may begin late. Without a log, run.py sets the limit.
  cudaError_t wait() const {
    if (!log)
      return cudaDeviceSynchronize();
    auto lastNews = std::chrono::steady_clock::now();
    for (size_t seen = 0; cudaStreamQuery(nullptr) == cudaErrorNotReady; usleep(1000)) {
      const size_t before = seen;
      while (seen < MaxRecords && *(volatile unsigned *)(log + seen * RecordBytes))
        ++seen;
      if (seen == 0 || seen > before)
        lastNews = std::chrono::steady_clock::now();
      else if (std::chrono::steady_clock::now() > lastNews + Patience)
        return cudaErrorNotReady;
    }
    return cudaStreamQuery(nullptr);
  }

  void report(cudaError_t status) const {
    std::printf("\nrepro status %s\n", status == cudaErrorNotReady ? "hang" : cudaGetErrorName(status));
    if (FILE *file = log ? std::fopen(std::getenv("REPRO_LOG"), "wb") : nullptr) {
      size_t count = MaxRecords;
      while (count > 0 && *(unsigned *)(log + (count - 1) * RecordBytes) == 0)
        --count;
      std::fwrite(log, RecordBytes, count, file);
    }
    unsigned long long *hash, result[2] = {};
    if (status != cudaSuccess || !std::getenv("REPRO_POISON") || cudaMalloc(&hash, 16) != cudaSuccess)
      return;
    cudaMemset(hash, 0, 16);
    for (const Extent &each : allBuffers())
      hashBytes<<<256, 256>>>((unsigned char *)each.pointer + each.low, each.high - each.low, hash);
    cudaMemcpy(result, hash, 16, cudaMemcpyDeviceToHost);
    std::printf("repro hash %llx %llx\n", result[0], result[1]);
  }

  const void *kernel;
  std::vector<void *> arguments;
  std::vector<cudaLaunchAttribute> attributes;
  char *log = nullptr;
  /// Whether only the blocks of the scenario run.
  unsigned isGated = 1;
};

/// The scenario runs, and ends the process, before any initialiser of the user's
/// file. So the libraries that those call need not be linked.
static const int runsFirst = [] {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
    cannotRun("there is no GPU");
  scenario();
  return 0;
}();

} // namespace repro

int main() {}
#define main repro_main_of_user
