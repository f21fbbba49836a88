// Finds the stream to pass where a call or a launch leaves one out.
#ifndef CUDA_TIDY_CHECKS_HOST_STREAMCHOICE_H
#define CUDA_TIDY_CHECKS_HOST_STREAMCHOICE_H

#include "analysis/host/HostState.h"
#include "fixes/Lines.h"

namespace cudatidy {

/// Null unless a function has one stream, in a parameter or its outermost
/// block.
const VarDecl *onlyStreamOf(const FunctionDecl &Function);

/// Whether it is a parameter, or is initialised with PyTorch's current stream.
bool mayBeCurrentStream(const VarDecl &Stream);

/// Whether the stream exists at the Call that queues some Work, and holds the
/// other work on the same memory.
bool suitsWork(const VarDecl &Stream, const Event &Work, const CallExpr &Call,
               const HostState &State);

/// Adds a stream to the arguments of a call, or to `<<<>>>`. If it is a
/// variable, In is the function with the call.
Fix passStream(StringRef Stream, const CallExpr &Call, const FunctionDecl *In);

} // namespace cudatidy

#endif
