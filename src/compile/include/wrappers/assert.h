// Under NDEBUG an assertion still says what the programmer relies on. Its text
// is kept for the checks, and is no more compiled than it is by nvcc.
#include_next <assert.h>

#ifdef NDEBUG
#undef assert
#define __cuda_tidy_text(...) "__cuda_tidy_assert " #__VA_ARGS__
#define assert(...) static_cast<void>(__cuda_tidy_text(__VA_ARGS__))
#endif
