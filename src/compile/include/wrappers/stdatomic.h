// GCC's header is empty before C++23. For Clang it would bring in C's macros,
// which break the headers of C++.
#if __cplusplus > 202002L
#include_next <stdatomic.h>
#endif
