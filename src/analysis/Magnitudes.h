// How large a kernel's offsets get, as far as the program shows.

#ifndef CUDA_TIDY_ANALYSIS_MAGNITUDES_H
#define CUDA_TIDY_ANALYSIS_MAGNITUDES_H

#include "launch/Contexts.h"

namespace cudatidy {

/// The products among an offset's summands that depend on the block or on
/// memory.
SmallVector<const Term *> productsIn(const Term *Offset);

/// Whether a product has blockIdx as a factor, and not as the index of a load.
bool hasBlockFactor(const Term *Product);

/// Whether a product has such a factor, or multiplies a loaded index by an
/// input.
bool grows(const Term *Product);

class Magnitudes {
public:
  struct Sign {
    enum Kinds : uint8_t {
      /// The hardware's limits or all launches keep it below 2^31.
      Small,
      None,
      /// The constants of a launch make it overflow.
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

  /// The evidence on the magnitude of the offset Use.Value, which has Product
  /// as a summand.
  Sign signOf(const Event &Use, const Term &Product);

private:
  const Trace &Of;
  Program &Unit;
  std::optional<std::vector<LaunchContext>> Contexts;
};

/// A 64-bit count that sizes a grid, but is truncated to 32 bits as an
/// argument.
struct CutCount {
  const Event *Narrowed;
  const Symbol *Parameter;
  const Event *Started;
};

std::vector<CutCount> findCutCounts(const Trace &Host, Program &Unit);

} // namespace cudatidy

#endif
