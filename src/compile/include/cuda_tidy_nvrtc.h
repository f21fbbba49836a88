// What NVRTC has in place of the host's headers. Its sources often define the
// rest themselves, as in `typedef long long int64_t`, so nothing more may be
// declared. cuda_tidy_nvcc.h includes this when __CUDACC_RTC__ is defined.
#pragma clang system_header

// Libraries that see a host compiler include its headers.
#undef __NVCC__
#undef __clang__
#undef __GNUC__
// Without those, glibc's <sys/cdefs.h> would define __attribute__ away, and no
// function would be a kernel.
#define _SYS_CDEFS_H

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;
#define NULL 0
#define __THROW
#define _CRTIMP

#pragma clang force_cuda_host_device begin
extern "C" {
clock_t clock();
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
void *malloc(size_t);
void free(void *);
int printf(const char *, ...);
__attribute__((noreturn)) void __assertfail(const char *, const char *,
                                            unsigned, const char *, size_t);
}

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                            \
  ((__VA_ARGS__) ? (void)0                                                     \
                 : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, "", 1))
#endif

// The options --builtin-move-forward and --builtin-initializer-list. A source's
// own definitions in std hide those that the using-directive brings.
namespace __cuda_tidy_std {
template <class T> struct remove_reference {
  typedef T type;
};
template <class T> struct remove_reference<T &> {
  typedef T type;
};
template <class T> struct remove_reference<T &&> {
  typedef T type;
};
template <class T>
constexpr typename remove_reference<T>::type &&move(T &&value) {
  return static_cast<typename remove_reference<T>::type &&>(value);
}
template <class T>
constexpr T &&forward(typename remove_reference<T>::type &value) {
  return static_cast<T &&>(value);
}
template <class T>
constexpr T &&forward(typename remove_reference<T>::type &&value) {
  return static_cast<T &&>(value);
}
} // namespace __cuda_tidy_std

namespace std {
using namespace __cuda_tidy_std;
using ::ptrdiff_t;
using ::size_t;

template <class T> class initializer_list {
  const T *first = nullptr;
  size_t count = 0;

public:
  constexpr initializer_list() {}
  constexpr size_t size() const { return count; }
  constexpr const T *begin() const { return first; }
  constexpr const T *end() const { return first + count; }
};
} // namespace std
#pragma clang force_cuda_host_device end

__attribute__((host)) void *operator new(size_t, void *) throw();
__attribute__((host)) void *operator new[](size_t, void *) throw();
