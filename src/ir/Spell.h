// Terms as the C++ that a user would write for them.
#ifndef CUDA_TIDY_IR_SPELL_H
#define CUDA_TIDY_IR_SPELL_H

#include "ir/Term.h"

#include <string>

namespace cudatidy {

/// Such as `(rows + 3) / 4`, `p->size` or `x.size(0) % 32 == 0`. Nothing if a
/// part has no name, as the result of a call has none. With IsFactor, a sum is
/// in parentheses.
std::optional<std::string> spell(const Term *Value, bool IsFactor = false);

} // namespace cudatidy

#endif
