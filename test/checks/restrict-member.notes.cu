// checks: restrict-member
typedef const float *__restrict Input;
template <class T> struct Job {
  Input from; // expect: restrict-member
  T *to; // expect: restrict-member
  T *plain;
  int n;
};
template <class T> struct Box { T value; };
Box<float *__restrict__> boxed;

__global__ void copy(Job<float> job) {
  auto *__restrict__ job_to = job.to;
  if (threadIdx.x < job.n) job_to[threadIdx.x] = job.from[threadIdx.x];
}

// The helper would reach the same memory by another name.
__device__ void helper(const Job<float> &job) { job.to[1] = 0.f; }
__global__ void passes_on(Job<float> job) {
  job.to[0] = 1.f;
  helper(job);
}

template <class T> struct Unaliased { using Pointer = T *__restrict__; };
template <class T> struct Plain { using Pointer = T *; };
template <class T, template <class> class Traits> struct Accessor {
  typename Traits<T>::Pointer cells; // expect: restrict-member
};
template <class T> struct PlainAccessor { typename Plain<T>::Pointer cells; };
template <class T> struct Outer { struct Inner { T held; }; };
__global__ void through_traits(Accessor<float, Unaliased>, PlainAccessor<float>, Outer<float *__restrict__>::Inner) {}
