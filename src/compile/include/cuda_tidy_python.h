// What the C++ that stands for a launch from Python uses; launchers.py writes
// that. It includes nothing, so that a source for NVRTC can have it too. The
// functions have the names of the toolkit's, by which the checks know them.
#ifndef CUDA_TIDY_PYTHON_H
#define CUDA_TIDY_PYTHON_H
#pragma clang system_header

/// Unlike a `decltype` of the user's, it does not stop a fix of the signature.
#define CUDA_TIDY_TYPE_OF(...) decltype(__VA_ARGS__)

namespace cuda_tidy {

template <int> struct tag {};

typedef long long python_int;
typedef double python_float;
/// An integer whose type is not known.
typedef long long integer;

template <class T> struct plain {
  typedef T type;
};
template <class T> struct plain<const T> : plain<T> {};
template <class T> struct plain<T &> : plain<T> {};
template <class T> struct plain<T *__restrict__> : plain<T *> {};

template <class Function, int Position> struct parameter_of : plain<int> {};
template <class R, class First, class... Rest, int Position>
struct parameter_of<R(First, Rest...), Position>
    : parameter_of<R(Rest...), Position - 1> {};
template <class R, class First, class... Rest>
struct parameter_of<R(First, Rest...), 0> : plain<First> {};

/// The type of an argument that is not known is that of its parameter.
template <class Function, int Position>
using parameter = typename parameter_of<Function, Position>::type;

/// What Python code that was not followed has given.
integer computed();

int cudaMalloc(void **, __SIZE_TYPE__);

#define CUDA_TIDY_LAUNCH(Name)                                                 \
  int Name(const void *, unsigned, unsigned, unsigned, unsigned, unsigned,     \
           unsigned, unsigned, void *, void **)
CUDA_TIDY_LAUNCH(cuLaunchKernel);
CUDA_TIDY_LAUNCH(cuLaunchCooperativeKernel);
/// PyCUDA copies the arguments into one buffer, each in its own size.
namespace packed {
CUDA_TIDY_LAUNCH(cuLaunchKernel);
}

#if __cplusplus >= 201703L
template <class Function> constexpr int arity = -1;
template <class R, class... P> constexpr int arity<R(P...)> = sizeof...(P);

template <class T, class = int> constexpr bool is_tensor = false;
template <class T>
constexpr bool is_tensor<T, decltype(((T *)0)->numel(), 0)> = true;
template <class T> constexpr bool is_integer = __is_integral(T);
template <class T> constexpr bool is_real = __is_floating_point(T);
#endif

} // namespace cuda_tidy

#endif
