// Notes that several checks use to show their evidence.
#ifndef CUDA_TIDY_CHECKS_EVIDENCE_H
#define CUDA_TIDY_CHECKS_EVIDENCE_H

#include "Check.h"
#include "analysis/Verdicts.h"

namespace cudatidy {

/// Where a finding about an event belongs when some threads fail the guard
/// Cause before it: at the event, or at the call under the branch that leads to
/// it.
const Stmt &siteUnder(const Event &Reached, const Guard &Cause);

/// Notes from a collective, through the calls to it, to the guard that some
/// threads fail.
void noteCollectiveBehind(Check &Out, const ShownViolation &Found);

/// Notes on that guard, and on what makes its condition differ.
void noteSplit(Check &Out, const ShownViolation &Found);

/// Both, and the run in which a thread is absent.
void noteDivergence(Check &Out, const ShownViolation &Found);

/// A note with a run and what Happens in it: at its launch, or at Otherwise.
void noteExecution(Check &Out, const Witness &Shown, const Twine &Happens,
                   SourceLocation Otherwise);

/// What a warning adds for a violation with a condition; else empty.
std::string unless(const ShownViolation &Found);

/// A note with a violation's run, and one on what makes it no more than a
/// hazard.
void noteExecution(Check &Out, const ShownViolation &Found,
                   const Twine &Happens, SourceLocation Otherwise,
                   bool OffersAssertion = true);

/// Where to report an access, and the frame of that place. One inside an
/// operator or a constructor is shown where that is used.
std::pair<SourceLocation, const Frame *> placeOf(const Event &Access);

/// The same, but outside a helper that only loads or stores at a given address.
std::pair<SourceLocation, const Frame *> placeToMend(const Event &Access);

/// Where to report an event, and the frame of that place. A step is shown at
/// the call of its wrappers, in the innermost function that also waits for
/// something else.
std::pair<SourceLocation, const Frame *> placeIn(const Trace &Kernel,
                                                 const Event &Some);

/// A note at an access itself, which may be in another file.
void noteAccess(Check &Out, const Event &Access, const Twine &Who);

/// The variable or parameter that an address points into, in quotes.
std::string nameOfMemory(const Term *Address, StringRef Otherwise);

/// "reads", "writes" or "updates".
StringRef verb(const Event &Access);

} // namespace cudatidy

#endif
