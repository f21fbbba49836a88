// How large a kernel's offsets get, as far as the program shows.

#ifndef CUDA_TIDY_ANALYSIS_MAGNITUDES_H
#define CUDA_TIDY_ANALYSIS_MAGNITUDES_H

#include "launch/Contexts.h"

namespace cudatidy {

/// The products that an offset is a sum of, apart from those of constants.
SmallVector<const Term *> productsIn(const Term *Offset);

/// Whether a product has a block's number as a factor, and not as an index.
bool hasBlockFactor(const Term *Product);

/// The same, or whether it multiplies a loaded index by an input.
bool grows(const Term *Product);

class Magnitudes {
public:
  struct Sign {
    enum Kinds : uint8_t {
      /// The hardware's limits or all launches keep it below 2^31.
      Small,
      None,
      /// The constants of a launch take it past that.
      Launch,
      /// The file computes the same product in 64 bits elsewhere.
      WideProduct,
      /// A cast makes another part of the same sum 64 bits wide.
      WideSummand,
    };
    Kinds Kind;
    const Symbol *Where = nullptr;
  };

  Magnitudes(const Trace &Of, Program &Unit) : Of(Of), Unit(Unit) {}

  /// For the offset that is an event's Value, and a product in it.
  Sign signOf(const Event &Use, const Term &Product);

private:
  const Trace &Of;
  Program &Unit;
  std::optional<std::vector<LaunchContext>> Contexts;
};

/// A 64-bit count that the host makes a grid for, and passes in 32 bits.
struct CutCount {
  const Event *Narrowed;
  const Symbol *Parameter;
  const Event *Started;
};

std::vector<CutCount> findCutCounts(const Trace &Host, Program &Unit);

} // namespace cudatidy

#endif
