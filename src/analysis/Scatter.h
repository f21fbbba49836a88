// Accesses whose index is data. That may well be a permutation, so they collide
// only where the code is written for several threads to meet.

#ifndef CUDA_TIDY_ANALYSIS_SCATTER_H
#define CUDA_TIDY_ANALYSIS_SCATTER_H

#include "ir/Trace.h"

namespace cudatidy {

/// Whether an index is made from what each thread has loaded or got from other
/// lanes, as a rank from a scan is, with no part of the thread's own position.
bool isPureData(const Term *Index);

/// Whether a write adds a constant to what is there, as `bins[x]++` does.
bool isCount(const Event &E);

/// Whether a write keeps the lesser or the greater of what is there and another
/// value, by min or max or under a test.
bool keepsBest(const Event &E);

/// Whether a value is computed from what was read at an address.
bool usesValueAt(const Term *Value, const Term *Address);

/// Whether a condition orders what is at an address and another value.
bool comparesValueAt(const Term *Condition, const Term *Address);

} // namespace cudatidy

#endif
