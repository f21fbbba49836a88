// A hash of traces and terms that is the same for the same code, wherever it
// stands in a file and whatever else the file holds.
#ifndef CUDA_TIDY_IR_FINGERPRINT_H
#define CUDA_TIDY_IR_FINGERPRINT_H

#include "ir/Trace.h"

namespace cudatidy {

/// It also numbers each object that it meets. Two with equal digests have given
/// equal numbers to matching objects, so a stored result can name them.
class Fingerprint {
public:
  /// Covers what the machine, the search and the prover read of a kernel.
  void add(const Trace &Of);
  void add(const Term *T);
  /// With its name and type.
  void add(const Symbol *Named);
  void add(const Guard *Path);
  void addText(StringRef Text);
  template <class... T> void addNumbers(T... Values) {
    (addNumber(static_cast<int64_t>(Values)), ...);
  }
  /// Covers only whether it is an object that has been met, and which. Returns
  /// whether it is new.
  bool identify(const void *Object);

  std::string digest() const;

  /// 0 for null, and nothing for an object that has not been met.
  std::optional<unsigned> numberOf(const void *Object) const;
  const void *objectAt(uint64_t Number) const {
    return Number < Objects.size() ? Objects[Number] : nullptr;
  }

private:
  void addNumber(int64_t Value);
  void add(const Loop *Repeats);
  void add(const Event &E);

  std::string Bytes;
  std::vector<const void *> Objects = {nullptr};
  llvm::DenseMap<const void *, unsigned> Numbers = {{nullptr, 0}};
  llvm::DenseSet<const Symbol *> Described;
  llvm::DenseMap<int64_t, unsigned> Serials = {{0, 0}};
  /// What is left for later, as it may lead back to the term that is being
  /// added, or far away from it.
  std::vector<const Term *> Pending;
};

} // namespace cudatidy

#endif
