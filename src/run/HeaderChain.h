// Which of a file's headers are precompiled so far, and which may follow.
#ifndef CUDA_TIDY_RUN_HEADERCHAIN_H
#define CUDA_TIDY_RUN_HEADERCHAIN_H

#include "parse/Result.h"
#include "project/Sharing.h"

namespace cudatidy {

/// A library's header may be precompiled in any order. A project header must
/// follow all that the file includes before it.
class HeaderChain {
public:
  explicit HeaderChain(Sharable Found);

  /// The headers that may follow After, for which canTake must hold.
  std::vector<llvm::StringRef> next(llvm::ArrayRef<std::string> After) const;

  bool canTake(llvm::ArrayRef<std::string> Headers) const;

  /// Adds a layer, if its headers preprocess as they would in the file. If not,
  /// the header to blame is held back, so that the layer is not offered again.
  bool take(llvm::ArrayRef<std::string> Headers, const Result &Built);

private:
  enum Freedom : uint8_t { Anywhere, InOrder, Nowhere };
  /// For each header, its place in the chain.
  using Places = std::vector<unsigned>;
  static constexpr unsigned Absent = ~0U;

  /// Indices into Found: a header, and a directive that it must not move ahead
  /// of.
  struct Misfit {
    unsigned Header = 0;
    size_t Macro = SIZE_MAX;
  };

  bool dropWrongGuesses(llvm::ArrayRef<std::string> Headers,
                        const Result &Built);
  void leaveToIncluder(size_t Macro);
  void holdBack(const Misfit &Blamed);
  bool mayFollow(const Places &Placed, unsigned Header) const;
  std::optional<Places> after(llvm::ArrayRef<std::string> Headers) const;
  std::optional<Misfit> misfit(llvm::ArrayRef<std::string> Headers,
                               const Result &Built, const Places &Placed) const;

  Sharable Found;
  llvm::StringMap<unsigned> Indices;
  std::vector<Freedom> Freedoms;
  Places Current;
  unsigned Length = 0;
  unsigned Refusals = 0;
};

} // namespace cudatidy

#endif
