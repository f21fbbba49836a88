// Whether a variable could be const in a function as it is written: in all its
// instances, and in the code that the preprocessor or `if constexpr` drops.

#ifndef CUDA_TIDY_SOURCE_WRITTENUSES_H
#define CUDA_TIDY_SOURCE_WRITTENUSES_H

#include "source/Uses.h"

namespace cudatidy {

class WrittenUses {
public:
  /// EditsCopies is as for Uses.
  WrittenUses(const FunctionDecl &Written, Index &Functions,
              bool EditsCopies = false);

  const Uses &own() const { return Own; }
  ArrayRef<RawToken> tokens() const { return Tokens; }
  /// The indices of the tokens that spell a name, members' names aside.
  ArrayRef<size_t> spellings(StringRef Name) const;
  /// Whether the body of a macro that the function uses has the name.
  bool isInMacro(StringRef Name) const { return InMacros.contains(Name); }

  bool couldBeConst(const VarDecl &Variable, ConstTarget Target) const;
  /// Whether the text uses a variable where the AST does not show it: in
  /// dropped code, or in a decltype.
  bool hasUnseenUse(const VarDecl &Variable,
                    ConstTarget Target = ConstTarget::Variable) const;
  /// The locals that need a const of their own if a variable gets one.
  SmallVector<const VarDecl *, 2> copiesOf(const VarDecl &Variable) const {
    return Copies.lookup(&Variable);
  }

private:
  void indexText(MacroTexts &Macros);
  bool decide(const VarDecl &Variable, ConstTarget Target) const;

  const FunctionDecl &Written;
  Uses Own;
  bool IsBroken;
  std::vector<std::pair<const FunctionDecl *, std::unique_ptr<Uses>>> Instances;
  std::vector<RawToken> Tokens;
  llvm::StringMap<SmallVector<const VarDecl *, 1>> Locals;
  llvm::StringMap<std::vector<size_t>> Spellings;
  /// For each name: where a macro's body spells it, and where that macro is
  /// used.
  llvm::StringMap<std::vector<std::pair<SourceLocation, SourceLocation>>>
      InMacros;
  /// The tokens that are given to a macro with another definition that writes.
  llvm::DenseSet<size_t> Exposed;
  mutable llvm::DenseMap<std::pair<const VarDecl *, ConstTarget>, bool> Known;
  mutable llvm::DenseMap<const VarDecl *, SmallVector<const VarDecl *, 2>>
      Copies;
};

} // namespace cudatidy

#endif
