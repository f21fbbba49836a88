#include "ir/Verify.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Process.h"

namespace cudatidy {

bool verifiesItself() {
  static const bool IsSet =
      llvm::sys::Process::GetEnv("CUDA_TIDY_VERIFY").has_value();
  return IsSet;
}

static StringRef verify(const Term &T) {
  const bool IsBinary = T.isOperator() && !T.is(Op::Not) && !T.is(Op::Cast);
  if (((T.isOperator() || T.isDerived() || T.is(Op::Load)) && !T.A) ||
      ((IsBinary || T.is(Op::Element) || T.is(Op::Offset)) && !T.B) ||
      (T.is(Op::Select) && !T.C))
    return "a term lacks an operand";
  if ((T.is(Op::Variable) || T.is(Op::Field) || T.is(Op::Key)) && !T.symbol())
    return "a term does not say what it refers to";
  for (const Term *Operand : {T.A, T.B, T.C})
    if (Operand &&
        (Operand->Height >= T.Height || (Operand->Mentions & ~T.Mentions) != 0))
      return "a term's summary leaves out an operand";
  return "";
}

static StringRef verify(const Event &E, size_t Index,
                        SmallVectorImpl<const Loop *> &Open) {
  if (!E.Site || !E.In)
    return "an event has no place";
  if ((E.Kind <= Event::OpaqueWrite && !E.Value) ||
      (E.Kind == Event::Write && !E.Stored) ||
      (E.Kind == Event::Sync && E.Operation.isShuffle() && !E.Stored) ||
      (E.Kind == Event::Launched && !E.Start) ||
      (E.Kind == Event::Protocol && !E.Takes) ||
      (E.Kind == Event::Runtime && !E.Asks))
    return "an event lacks an operand";
  if ((E.Kind == Event::Sync) != static_cast<bool>(E.Operation))
    return "an event and its collective disagree";
  if (E.Kind == Event::LoopBegin) {
    if (E.Repeats->Begin != Index || E.Repeats->Depth != Open.size())
      return "a loop does not begin where it says";
    Open.push_back(E.Repeats);
  }
  if (E.Kind == Event::LoopEnd &&
      (Open.empty() || Open.pop_back_val() != E.Repeats ||
       E.Repeats->End != Index))
    return "a loop does not end where it says";
  return "";
}

StringRef verify(const Trace &Of) {
  SmallVector<const Loop *> Open;
  llvm::DenseSet<const void *> Seen;
  StringRef Broken;
  const auto VerifyTerms = [&](const Term *Root) {
    forEachTerm(Root, [&](const Term *T) {
      return Broken.empty() && Seen.insert(T).second &&
             (Broken = verify(*T)).empty();
    });
  };
  for (const auto [Index, E] : llvm::enumerate(Of.Events)) {
    if (Broken.empty())
      Broken = verify(E, Index, Open);
    VerifyTerms(E.Value);
    VerifyTerms(E.Stored);
    for (const Guard *G = E.Path; G && Seen.insert(G).second; G = G->Outer) {
      if (G->Depth != (G->Outer ? G->Outer->Depth : 0) + 1 ||
          (G->Kind == Guard::Iteration) != (G->Repeats != nullptr))
        return "a guard is out of place";
      VerifyTerms(G->Condition);
    }
  }
  return Broken.empty() && !Open.empty() ? "a loop does not end" : Broken;
}

} // namespace cudatidy
