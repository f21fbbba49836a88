#include "analysis/Streams.h"
#include "host/HostCheck.h"
#include "host/StreamChoice.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

/// The call that leaves the stream out, with its frame: the work's own, or that
/// of a wrapper whose parameter has a default.
std::pair<const CallExpr *, const Frame *> callThatOmits(const Event &Work) {
  const Stmt *Missing = stmtOf(streamOf(Work)->symbol());
  const Stmt *Site = stmtOf(Work.Site);
  for (const Frame *In = Work.In; In; In = In->Caller) {
    const auto *Call = dyn_cast_or_null<CallExpr>(Site);
    const auto *Launch = dyn_cast_or_null<CUDAKernelCallExpr>(Site);
    if (Call &&
        (Call == Missing ||
         llvm::is_contained((Launch ? Launch->getConfig() : Call)->arguments(),
                            Missing)))
      return {Call, In};
    Site = In->Call ? stmtOf(In->Call) : nullptr;
  }
  return {};
}

/// Whether a stream comes from an array, a field or a global.
bool isStored(const Term &Stream) {
  return Stream.is(Op::Load) ||
         (Stream.is(Op::Part) && !Stream.B->is(Op::Key)) ||
         Stream.is(Op::AfterLoop);
}

class StreamMismatch : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  /// Stream is the one to offer, or null.
  bool warnAbout(const Event &Work, const Twine &Why, const VarDecl *Stream,
                 const HostState &State) {
    const auto [Call, In] = callThatOmits(Work);
    if (!Call || !isOwnCode(*In) ||
        !warn(Call->getBeginLoc(), "this goes to the default stream, " + Why))
      return false;
    if (const Fix Edits =
            Stream && suitsWork(*Stream, Work, *Call, State)
                ? passStream(*Stream, *Call, *functionOf(In->Function))
                : Fix();
        !Edits.empty())
      note(Edits.front().RemoveRange.getBegin(), "pass " + quoted(*Stream),
           Edits);
    return true;
  }

  /// Whether the file creates streams, and only such as keep order with the
  /// default one. Those in its arrays, fields and globals are then taken to be
  /// these.
  bool AreAllBlocking = false;

  void examine(Program &Unit) override {
    bool Creates = false, MayBeNonBlocking = false;
    for (const Trace *Host : Unit.hostTraces())
      for (const Event &E : Host->Events)
        if (E.Asks && E.Asks->Kind == HostCall::CreateStream) {
          Creates = true;
          MayBeNonBlocking |= E.Asks->Flags && !E.Asks->Flags->isConst(0);
        }
    AreAllBlocking = Creates && !MayBeNonBlocking;
    HostCheck::examine(Unit);
  }

  void examine(const HostState &State, Program &) override {
    const FunctionDecl &Function = *functionOf(State.Of.Function);
    const VarDecl *Only = onlyStreamOf(Function);
    for (const StreamHazard &Each : findStreamHazards(State)) {
      const bool IsFirst = Each.Kind == StreamHazard::Omitted &&
                           isOmitted(streamOf(*Each.First));
      if (Each.Kind == StreamHazard::Omitted &&
          !(AreAllBlocking &&
            isStored(*streamOf(IsFirst ? *Each.Second : *Each.First))) &&
          warnAbout(
              IsFirst ? *Each.First : *Each.Second,
              "but other work on the same memory goes to another one, which "
              "need not keep order with it; pass the stream",
              Only, State))
        note((IsFirst ? Each.Second : Each.First)->Site,
             "that work is queued here");
    }
    const bool IsIgnored =
        isa_and_nonnull<ParmVarDecl>(Only) && !Only->isReferenced();
    llvm::DenseSet<const Term *> Tensors;
    for (const Event &E : State.Of.Events) {
      if (E.Asks && E.Asks->Kind == HostCall::TensorData)
        Tensors.insert(E.Asks->To);
      const Term *Stream = streamOf(E);
      if (!Stream || !isOmitted(Stream) || (E.Asks && !E.Asks->StreamText))
        continue;
      if (IsIgnored)
        warnAbout(
            E, "and the parameter " + quoted(*Only) + " is never used; pass it",
            Only, State);
      else if (llvm::any_of(State.usesOf(E), [&](const PointerUse &Use) {
                 return Tensors.contains(baseOf(Use.Pointer));
               }))
        warnAbout(E,
                  "but PyTorch works on these tensors in its current one; pass "
                  "at::cuda::getCurrentCUDAStream()",
                  Only && mayBeCurrentStream(*Only) ? Only : nullptr, State);
    }
  }
};

} // namespace

DEFINE_CHECK(StreamMismatch)

} // namespace cudatidy
