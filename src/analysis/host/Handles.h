// Which streams and events are the same, and how each was created.
#ifndef CUDA_TIDY_ANALYSIS_HOST_HANDLES_H
#define CUDA_TIDY_ANALYSIS_HOST_HANDLES_H

#include "ir/Trace.h"

namespace cudatidy {

class Handles {
public:
  /// With IsPerThread, the stream 0 is cudaStreamPerThread.
  Handles(const Trace &Of, Terms &Pool, bool IsPerThread);

  /// Normalises a stream: the default one becomes cudaStreamLegacy or
  /// cudaStreamPerThread.
  const Term *named(const Term *Stream) const;
  bool isLegacy(const Term *Stream) const { return named(Stream)->isConst(1); }

  enum Relation : uint8_t { Same, Different, MayBeSame };
  /// Of two streams, or of two events.
  Relation compare(const Term *A, const Term *B) const;

  /// The call that has created a stream or an event; null if it is not seen.
  const Event *creationOf(const Term *Handle) const;
  /// The subscript of a handle that is in an array; else null.
  const Term *indexOf(const Term *Handle) const;

  /// Whether a stream is known not to synchronise with the legacy stream.
  bool isNonBlocking(const Term *Stream) const;
  /// Whether a stream is known to synchronise with the legacy stream.
  bool isBlocking(const Term *Stream) const;

private:
  /// An array, or any other object, and a handle's place in it.
  struct Place {
    const Term *Whole = nullptr;
    SmallVector<const Term *, 2> Keys = {};
  };
  Place placeOf(const Term *Handle) const;

  Terms &Pool;
  const bool IsPerThread;
  /// The creating calls, by the new handle and by the memory that it is stored
  /// in.
  llvm::DenseMap<const Term *, SmallVector<const Event *, 1>> Creations;
  mutable llvm::DenseMap<const Term *, const Event *> Known;
};

} // namespace cudatidy

#endif
