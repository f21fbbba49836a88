#include <vector>
template <class T> struct Sketch {
  __host__ constexpr int estimate() const {
    if constexpr (sizeof(T) > 1) {
      std::vector<T> copy(4);
      return copy.size();
    }
    return 0;
  }
};
int run() { return Sketch<int>().estimate(); }
