#include "analysis/host/Streams.h"
#include "fixes/Assertions.h"
#include "host/HostCheck.h"
#include "host/Names.h"
#include "host/StreamChoice.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

/// The call that leaves the stream out, with its frame: the work's own, or that
/// of a wrapper whose parameter has a default.
std::pair<const CallExpr *, const Frame *> callThatOmits(const Event &Work) {
  const Stmt *Missing =
      stmtOf((Work.Start ? Work.Start->Stream : Work.Asks->Stream)->symbol());
  const Stmt *Site = stmtOf(Work.Site);
  // The stream is a handle's, or comes from getDefaultCUDAStream().
  if (isa<CallExpr>(Missing))
    return {dyn_cast<CallExpr>(Site), Work.In};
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

/// Whether the stream of some work is a parameter for which all callers pass
/// the default one. Of an exported function, only a link shows all.
bool isAlwaysDefault(const Term *Stream, const Symbol &Function,
                     const Event &Work, Program &Unit, unsigned Depth = 0) {
  constexpr unsigned MaxWrappers = 8;
  if (Stream->isConst(0) || isOmitted(Stream))
    return true;
  const FunctionDecl *Own = Function.IsStored ? nullptr : functionOf(&Function);
  if (!Stream->parameter() || Depth > MaxWrappers ||
      (Own && Unit.index().isAddressTaken(writtenForm(*Own))))
    return false;
  const unsigned Position = Stream->parameter()->Position;
  SmallVector<std::pair<const Term *, const Symbol *>> Given;
  for (const IncomingCall &Each :
       !Own || Own->isExternallyVisible()
           ? Unit.callsOf(Function, {&Work, {Stream}, {Stream}})
           : std::vector<IncomingCall>())
    if (Each.Caller->IsStored)
      Given.emplace_back(Each.Call->Arguments[Position], Each.Caller);
  if (Own && Own->isExternallyVisible() && Given.empty())
    return false;
  for (const Trace *Host : Unit.hostTraces())
    for (const Frame &Call : Host->Frames)
      if (Call.Function == &Function && Call.Caller)
        Given.emplace_back(Call.Arguments[Position], Host->Function);
  return !Given.empty() && llvm::all_of(Given, [&](const auto &Each) {
    return isAlwaysDefault(Each.first, *Each.second, Work, Unit, Depth + 1);
  });
}

class StreamMismatch : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  /// The call of the user's that a finding about some work goes to; null if it
  /// is not to be reported.
  const CallExpr *warnAbout(const Event &Work, const Twine &Why) {
    const auto [Call, In] = callThatOmits(Work);
    const bool HasHandle = streamOf(Work) && Work.Asks && Work.Asks->HandleText;
    return Call && isOwnCode(*In) &&
                   warn(Call->getBeginLoc(),
                        "this goes to the default stream, " +
                            Twine(HasHandle
                                      ? "as its handle has not been given one, "
                                      : "") +
                            Why)
               ? Call
               : nullptr;
  }

  /// Returns whether the stream, which may be null, suits the work.
  bool offer(const VarDecl *Stream, const Event &Work, const CallExpr &Call,
             const HostState &State) {
    const Fix Edits =
        Stream && suitsWork(*Stream, Work, Call, State)
            ? passStream(nameOf(*Stream), Call, functionAround(Work))
            : Fix();
    if (!Edits.empty())
      note(Edits.front().RemoveRange.getBegin(), "pass " + quoted(*Stream),
           Edits);
    return !Edits.empty();
  }

  static const FunctionDecl *functionAround(const Event &Work) {
    return functionOf(callThatOmits(Work).second->Function);
  }

  void offerCurrentStream(const Event &Work, const CallExpr &Call) {
    const auto *Asks = dyn_cast<CallExpr>(stmtOf(streamOf(Work)->symbol()));
    const auto *Name =
        Asks && Asks != &Call
            ? dyn_cast<DeclRefExpr>(Asks->getCallee()->IgnoreImpCasts())
            : nullptr;
    if (Name && nameOf(*Name->getDecl()) == "getDefaultCUDAStream" &&
        Name->getLocation().isFileID())
      return note(
          Name->getLocation(), "ask for the current stream",
          {FixItHint::CreateReplacement(SourceRange(Name->getLocation()),
                                        "getCurrentCUDAStream")});
    Fix Edits = passStream("at::cuda::getCurrentCUDAStream()", Call, nullptr);
    if (Edits.empty() || !Macros)
      return;
    const SourceLocation Where = Edits.front().RemoveRange.getBegin();
    const StringRef Text = unit().context().getSourceManager().getBufferData(
        unit().context().getSourceManager().getFileID(Where));
    if (!Text.contains("c10/cuda/CUDAStream.h") &&
        !Text.contains("ATen/cuda/CUDAContext.h"))
      Edits.push_back(
          insertInclude("<c10/cuda/CUDAStream.h>", Where, unit().context()));
    note(Where, "pass PyTorch's current stream", Edits);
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

  /// Whether the stream of some work need not keep order with the default one.
  bool mayBeUnordered(const Event &Work, const HostState &State,
                      Program &Unit) const {
    const Term *Stream = streamOf(Work);
    return !State.Named.isBlocking(Stream) &&
           !(Work.Asks && Work.Asks->HasUnseenStream) &&
           !(AreAllBlocking && isStored(*Stream)) &&
           !isAlwaysDefault(Stream, *State.Of.Function, Work, Unit);
  }

  void checkOrder(const StreamHazard &Found, const VarDecl *Only,
                  const HostState &State, Program &Unit) {
    const bool IsFirst = isOmitted(streamOf(*Found.First->At));
    const Moment &Own = IsFirst ? *Found.First : *Found.Second,
                 &Other = IsFirst ? *Found.Second : *Found.First;
    if (!mayBeUnordered(*Other.At, State, Unit))
      return;
    if (const CallExpr *Call = warnAbout(
            *Own.At,
            "but other work on " +
                nameOfBuffer(Found.SecondUse.Pointer, Own, State,
                             "the same memory") +
                " goes to " + nameOfStream(Other, State) +
                ", which need not keep order with it; pass that stream")) {
      offer(Only, *Own.At, *Call, State);
      note(Other->Site, "that work is queued here");
    }
  }

  /// PyTorch's current stream may be any, so a null stream is wrong even if it
  /// is written out, and in whichever function that is.
  void checkTensors(const Event &Work, const Term *Tensor, const VarDecl *Only,
                    const HostState &State) {
    const std::string Why =
        "but PyTorch works on " +
        nameOfBuffer(Tensor, {&Work}, State, "these tensors") +
        " in its current one; pass at::cuda::getCurrentCUDAStream()";
    const CallExpr *Call =
        isOmitted(streamOf(Work)) ? warnAbout(Work, Why) : nullptr;
    if (!Call && !hasWarned(beginOf(Work.Site)) &&
        !(isOmitted(streamOf(Work)) && callThatOmits(Work).first &&
          hasWarned(callThatOmits(Work).first->getBeginLoc())))
      warnAt(Work, nullptr, "this goes to the default stream, " + Why);
    if (Call &&
        !(Only && mayBeCurrentStream(*Only) && offer(Only, Work, *Call, State)))
      offerCurrentStream(Work, *Call);
  }

  /// Whether the caller's later work in its stream may overtake some work.
  static bool outlastsCall(const Event &Work, const HostState &State) {
    return !State.isAwaited({&Work}) &&
           llvm::any_of(State.usesOf(Work),
                        [](const PointerUse &Use) {
                          return isInput(*baseOf(Use.Pointer));
                        }) &&
           llvm::none_of(ArrayRef(State.Of.Events)
                             .drop_front(&Work - State.Of.Events.data()),
                         [&](const Event &E) {
                           const Moment Later{&E};
                           return Later.is(HostCall::Wait) ||
                                  Later.is(HostCall::Record) ||
                                  Later.is(HostCall::Release) ||
                                  Later.isUnknown() || State.isAwaited(Later);
                         });
  }

  /// For two events in the default stream around work that is all elsewhere.
  void checkTimer(const Event &Start, const HostState &State, Program &Unit) {
    const Event *Timed = nullptr;
    for (const Event &E :
         ArrayRef(State.Of.Events)
             .drop_front(&Start - State.Of.Events.data() + 1)) {
      const Moment Now{&E};
      if (Now.is(HostCall::Record) && Timed && isOmitted(E.Asks->Stream) &&
          State.timeline().canFollow({&Start}, Now) &&
          warnAbout(
              Start,
              "but the work that it times goes to " +
                  nameOfStream({Timed}, State) +
                  ", which need not keep order with it; pass that stream"))
        note(Timed->Site, "that work is queued here");
      if (Now.is(HostCall::Record) || Now.is(HostCall::Wait) ||
          Now.is(HostCall::Enqueue))
        return;
      if (streamOf(E) && !mayBeUnordered(E, State, Unit))
        return;
      Timed = streamOf(E) ? &E : Timed;
    }
  }

  void examine(const HostState &State, Program &Unit) override {
    const FunctionDecl &Function = *functionOf(State.Of.Function);
    const VarDecl *Only = onlyStreamOf(Function);
    for (const StreamHazard &Each : findStreamHazards(State, Unit))
      if (Each.Kind == StreamHazard::Omitted)
        checkOrder(Each, Only, State, Unit);
    const auto *Parameter = dyn_cast_or_null<ParmVarDecl>(Only);
    const Term *Given = Parameter
                            ? State.Of.Frames.front()
                                  .Arguments[Parameter->getFunctionScopeIndex()]
                            : nullptr;
    llvm::DenseSet<const Term *> Tensors;
    for (const Event &E : State.Of.Events) {
      if (E.Asks && E.Asks->Kind == HostCall::TensorData)
        Tensors.insert(E.Asks->To);
      if (E.Asks && E.Asks->Kind == HostCall::Record &&
          isOmitted(E.Asks->Stream))
        checkTimer(E, State, Unit);
      const Term *Stream = streamOf(E);
      if (!Stream || !State.Named.named(Stream)->is(Op::Const))
        continue;
      const ArrayRef<PointerUse> Uses = State.usesOf(E);
      const auto *Tensor = llvm::find_if(Uses, [&](const PointerUse &Use) {
        return Tensors.contains(baseOf(Use.Pointer));
      });
      if (Given && isOmitted(Stream) && (!E.Asks || E.Asks->StreamText) &&
          (!Only->isReferenced() || outlastsCall(E, State)) &&
          !isAlwaysDefault(Given, *State.Of.Function, E, Unit)) {
        if (const CallExpr *Call = warnAbout(
                E, Only->isReferenced() ? "although the function is given " +
                                              quoted(*Only) + "; pass it"
                                        : "and the parameter " + quoted(*Only) +
                                              " is never used; pass it"))
          offer(Only, E, *Call, State);
      } else if (Tensor != Uses.end()) {
        checkTensors(E, Tensor->Pointer, Only, State);
      }
    }
  }
};

} // namespace

DEFINE_CHECK(StreamMismatch)

} // namespace cudatidy
