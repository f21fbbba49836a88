#include "Check.h"
#include "source/Unrolling.h"
#include "values/TripCount.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {
namespace {

class UnrollPragma : public Check {
public:
  using Check::Check;

private:
  const bool RunTimeTripCount = option("RunTimeTripCount", true);

  /// A pragma's first word, and the count that is stuck to it in `unroll4`.
  static std::pair<StringRef, StringRef> splitWord(const Pragma &P) {
    const StringRef Letters = P.word(0).rtrim("0123456789");
    return {Letters.rtrim('_'), P.word(0).drop_front(Letters.size())};
  }

  /// The slips between that word and another. Any order of the right letters is
  /// one slip.
  static unsigned distance(const Pragma &P, StringRef Word) {
    const std::string Lower = splitWord(P).first.lower();
    const unsigned Edits = Word.edit_distance(Lower);
    return Edits == 2 && std::is_permutation(Word.begin(), Word.end(),
                                             Lower.begin(), Lower.end())
               ? 1
               : Edits;
  }

  /// What follows "unroll" in nvcc's spelling of another compiler's pragma.
  static std::optional<std::string> respell(const Pragma &P,
                                            const ASTContext &Context) {
    const auto From = [&](size_t Word, size_t Dropped = 0) {
      return Word + 2 + Dropped >= P.Tokens.size()
                 ? std::string()
                 : " " + textOf({P.Tokens[Word + 2].Where,
                                 P.Tokens.drop_back(Dropped).back().Where},
                                Context)
                             .str();
    };
    if (P.word(0) == "nounroll" ||
        (P.word(0) == "GCC" && P.word(1) == "nounroll"))
      return " 1";
    if (P.word(0) == "GCC" && P.word(1) == "unroll")
      return P.word(2) == "0" ? " 1" : From(2);
    if (P.word(0) == "clang" && P.word(1) == "loop" && P.Tokens.size() == 8) {
      if (P.word(2) == "unroll_count")
        return From(4, 1);
      if (P.word(2) == "unroll")
        return P.word(4) == "disable" ? " 1" : "";
    }
    if (P.word(0) == "unroll" || P.word(0).size() <= 3 ||
        std::min(distance(P, "unroll"), distance(P, "nounroll")) > 2)
      return std::nullopt;
    const StringRef Stuck = splitWord(P).second;
    if (distance(P, "nounroll") < distance(P, "unroll") || P.word(1) == "0" ||
        Stuck == "0")
      return " 1";
    return Stuck.empty() ? From(1) : " " + Stuck.str();
  }

  /// Whether a pragma that respell() takes has one meaning: it is another
  /// compiler's, or its word is one slip from nvcc's. `noroll` could mean
  /// either request, and the 1 of `unrol1` may be a count or a letter.
  static bool isClear(const Pragma &P) {
    if (P.word(0) == "GCC" || P.word(0) == "clang")
      return true;
    const unsigned For = distance(P, "unroll"),
                   Against = distance(P, "nounroll");
    const auto [Word, Stuck] = splitWord(P);
    if (!Stuck.empty())
      return For == 0 && P.word(1).empty() && !Stuck.starts_with("0");
    return For != Against && std::min(For, Against) <= 1 &&
           llvm::none_of(Word, llvm::isDigit) &&
           (For < Against || P.word(1).empty());
  }

  bool namesMacro(const Pragma &P) const {
    return llvm::any_of(P.Tokens.drop_front(3), [&](const RawToken &T) {
      return T.Kind == tok::raw_identifier && T.Text != "unroll" &&
             Macros->isMacroDefined(T.Text);
    });
  }

  void checkSpelling(const FunctionDecl &Function, const ASTContext &Context) {
    const SourceRange Body = Function.getBody()->getSourceRange();
    if (!textOf(Body, Context).contains("pragma"))
      return;
    const std::vector<RawToken> Tokens = rawTokens(Body, Context);
    const std::vector<Pragma> Pragmas = pragmasIn(Tokens);
    llvm::DenseMap<const RawToken *, unsigned> BeforeToken;
    for (const Pragma &P : Pragmas)
      ++BeforeToken[P.Next];
    for (const Pragma &P : Pragmas) {
      // A pragma under an #if is probably meant for another compiler.
      if (P.IsConditional || !P.Next || P.Tokens.size() < 3)
        continue;
      const StringRef Next = P.Next->Text;
      const bool IsBeforeLoop =
          Next == "for" || Next == "while" || Next == "do";
      const SourceLocation Where = P.Tokens.front().Where;
      if (const std::optional<std::string> Count = respell(P, Context);
          Count && runsOnlyOnDevice(Function)) {
        Fix Edits;
        // Of two pragmas before one loop, the other may be the one for nvcc.
        if (IsBeforeLoop && BeforeToken[P.Next] == 1 && !namesMacro(P) &&
            isClear(P))
          Edits.push_back(FixItHint::CreateReplacement(
              {P.Tokens[2].Where, P.Tokens.back().Where}, "unroll" + *Count));
        warn(Where,
             !isClear(P)
                 ? "nvcc ignores this pragma; write '#pragma unroll' to unroll "
                   "the loop, or '#pragma unroll 1' not to"
                 : "nvcc ignores this pragma; write '#pragma unroll" + *Count +
                       "'",
             Edits);
      } else if (P.word(0) == "unroll" && namesMacro(P)) {
        warn(Where, "nvcc does not expand macros in this pragma, and rejects "
                    "it; use a constexpr variable for the count");
      } else if (P.word(0) == "unroll" && !IsBeforeLoop && Next != "#" &&
                 !Macros->isMacroDefined(Next)) {
        warn(Where, "nvcc ignores this pragma, because no loop follows it; put "
                    "it directly before the loop");
      }
    }
  }

  /// Puts the pragma before each of a function's loops with a constant count.
  static bool unrollEveryLoop(const FunctionDecl &Function, Program &Unit,
                              Fix &Edits) {
    llvm::MapVector<SourceLocation, bool> IsConstant;
    for (const FunctionDecl *Instance : Unit.index().instances(Function)) {
      const auto Hinted = hintedLoops(*Instance);
      for (const Event &E : Unit.launchedTrace(*Instance).Events)
        if (E.Kind == Event::LoopBegin && !E.In->Caller &&
            !Hinted.contains(stmtOf(E.Site)) && !isa<LabelStmt>(stmtOf(E.Site)))
          IsConstant.insert({beginOf(E.Site), true}).first->second &=
              constantTripCount(*E.Repeats).has_value();
    }
    for (const auto &[Loop, Constant] : IsConstant)
      if (Constant && Loop.isFileID())
        Edits.push_back(insertBefore(Loop, {"#pragma unroll"}, Unit.context()));
    return !Unit.index().instances(Function).empty();
  }

  /// The whole `__attribute__((optimize("...")))` or `[[gnu::optimize("...")]]`
  /// around a string, if it holds nothing else.
  static SourceRange wholeAttribute(ArrayRef<RawToken> Tokens, size_t At) {
    const auto Is = [&](size_t I, StringRef Text) {
      return I < Tokens.size() && Tokens[I].Text == Text;
    };
    const size_t First = Is(At - 5, "__attribute__")          ? At - 5
                         : Is(At - 6, "[") && Is(At - 5, "[") ? At - 6
                                                              : At;
    const bool IsClosed = Is(At + 1, ")") &&
                          (Is(At + 2, ")") || Is(At + 2, "]")) &&
                          Is(At + 3, Tokens[At + 2].Text);
    return First != At && IsClosed
               ? SourceRange(Tokens[First].Where, Tokens[At + 3].Where)
               : SourceRange();
  }

  /// Handles the optimize attribute or pragma whose string is at an index.
  void checkOptimize(ArrayRef<RawToken> Tokens, size_t At,
                     ArrayRef<const FunctionDecl *> Functions, Program &Unit) {
    const std::vector<Pragma> Pragmas = pragmasIn(Tokens);
    const SourceLocation Where = Tokens[At].Where;
    const auto Own = llvm::find_if(Pragmas, [&](const Pragma &P) {
      return P.range().fullyContains(Where);
    });
    const bool IsPragma = Own != Pragmas.end();
    if (IsPragma ? Own->word(1) != "optimize"
                 : At < 2 || !Tokens[At - 2].Text.contains("optimize"))
      return;
    // A pragma lasts until it is undone, an attribute to the end of its
    // declarator.
    const auto Undone = std::find_if(Own, Pragmas.end(), [](const Pragma &P) {
      return P.word(1) == "pop_options" || P.word(1) == "reset_options";
    });
    const auto *Stop =
        std::find_if(&Tokens[At], Tokens.end() - 1, [](const RawToken &T) {
          return T.Kind == tok::l_brace || T.Kind == tok::semi;
        });
    const SourceLocation End = !IsPragma ? Stop->Where
                               : Undone == Pragmas.end()
                                   ? Tokens.back().Where
                                   : Undone->range().getBegin();
    const SourceRange Request =
        IsPragma ? Own->range() : wholeAttribute(Tokens, At);
    Fix Edits;
    bool IsOnDevice = false, CanFix = Request.isValid() &&
                                      !Tokens[At].Text.contains(',') &&
                                      (!IsPragma || Own->Tokens.size() <= 7);
    for (const FunctionDecl *Function : Functions) {
      const bool IsCovered =
          llvm::any_of(Function->redecls(), [&](const FunctionDecl *D) {
            const SourceLocation Last =
                D == Function ? D->getBody()->getBeginLoc() : D->getLocation();
            return SourceRange(Where, End).fullyContains(Last) ||
                   D->getSourceRange().fullyContains(IsPragma ? SourceLocation()
                                                              : Where);
          });
      IsOnDevice |= IsCovered && runsOnDevice(*Function);
      // The host compiler does honour the request.
      if (IsCovered)
        CanFix &= runsOnlyOnDevice(*Function) &&
                  unrollEveryLoop(*Function, Unit, Edits);
    }
    if (CanFix)
      Edits.push_back(removeTokens(Request, Unit.context()));
    if (IsOnDevice)
      warn(Request.isValid() ? Request.getBegin() : Where,
           "nvcc ignores this request to unroll loops in device code; put "
           "'#pragma unroll' before each loop",
           CanFix ? Edits : Fix());
  }

  void checkFile(FileID File, ArrayRef<const FunctionDecl *> Functions,
                 Program &Unit) {
    const SourceManager &Sources = Unit.context().getSourceManager();
    const auto AsksToUnroll = [](StringRef Text) {
      return Text.contains("unroll-loops") || Text.contains("unroll-all-loops");
    };
    if (!AsksToUnroll(Sources.getBufferData(File)))
      return;
    const std::vector<RawToken> Tokens = rawTokens(
        {Sources.getLocForStartOfFile(File), Sources.getLocForEndOfFile(File)},
        Unit.context());
    for (size_t I = 0; I < Tokens.size(); ++I)
      if (Tokens[I].Kind == tok::string_literal &&
          AsksToUnroll(Tokens[I].Text) && !Tokens[I].Text.contains("no-unroll"))
        checkOptimize(Tokens, I, Functions, Unit);
  }

  /// Reports a bare pragma if the count is a run-time value wherever the loop
  /// is met.
  void checkTripCounts(Program &Unit) {
    llvm::DenseMap<const FunctionDecl *,
                   llvm::DenseMap<const Stmt *, const Attr *>>
        Hints;
    llvm::MapVector<SourceLocation, const Term *> Bounds;
    for (const Trace *Code : Unit.deviceTraces(Outline::UnrollHints))
      for (const Event &E : Code->Events) {
        if (E.Kind != Event::LoopBegin ||
            !Unit.index()
                 .outline(*functionOf(E.In->Function))
                 .has(Outline::UnrollHints))
          continue;
        if (!Hints.contains(functionOf(E.In->Function)))
          Hints[functionOf(E.In->Function)] =
              hintedLoops(*functionOf(E.In->Function));
        const auto *Hint = cast_or_null<LoopHintAttr>(
            Hints[functionOf(E.In->Function)].lookup(stmtOf(E.Site)));
        if (!Hint || Hint->getValue() ||
            Hint->getState() != LoopHintAttr::Enable ||
            Hint->getOption() != LoopHintAttr::Unroll)
          continue;
        const Term *Bound = runTimeBound(*E.Repeats, Code->Shape);
        if (const auto [Entry, IsNew] =
                Bounds.insert({Hint->getLocation(), Bound});
            !Bound)
          Entry->second = nullptr;
      }
    for (const auto &[Where, Bound] : Bounds)
      if (Bound && Where.isFileID() &&
          warn(Where, "this loop's trip count is known only at run time, so it "
                      "cannot be unrolled fully; "
                      "give the pragma a count, or make the bound a constant"))
        note(variableOf(Bound->symbol())->getLocation(),
             "the count depends on " + quoted(*variableOf(Bound->symbol())));
  }

  void examine(Program &Unit) override {
    const SourceManager &Sources = Unit.context().getSourceManager();
    llvm::MapVector<FileID, std::vector<const FunctionDecl *>> ByFile;
    for (const FunctionDecl *Function : writtenFunctions(Unit)) {
      ByFile[Sources.getFileID(
                 Sources.getExpansionLoc(Function->getLocation()))]
          .push_back(Function);
      if (runsOnDevice(*Function))
        checkSpelling(*Function, Unit.context());
    }
    for (const auto &[File, Functions] : ByFile)
      checkFile(File, Functions, Unit);
    if (RunTimeTripCount)
      checkTripCounts(Unit);
  }
};

} // namespace

DEFINE_CHECK(UnrollPragma)

} // namespace cudatidy
