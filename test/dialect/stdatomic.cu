#include <stdatomic.h>
#include <atomic>
std::atomic<int> launches;
