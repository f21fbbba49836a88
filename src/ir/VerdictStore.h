// Where the verdicts on kernels are kept from one analysis to the next.
#ifndef CUDA_TIDY_IR_VERDICTSTORE_H
#define CUDA_TIDY_IR_VERDICTSTORE_H

#include "ir/Llvm.h"

#include <optional>
#include <string>

namespace cudatidy {

/// A key is a Fingerprint's digest.
class VerdictStore {
public:
  virtual ~VerdictStore() = default;
  virtual std::optional<std::string> load(StringRef Key) = 0;
  virtual void store(StringRef Key, std::string Bytes) = 0;

  /// That of this process, or null.
  static inline VerdictStore *Current = nullptr;
};

} // namespace cudatidy

#endif
