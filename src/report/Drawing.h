// The picture of a race or a divergence in the HTML report.
#ifndef CUDA_TIDY_REPORT_DRAWING_H
#define CUDA_TIDY_REPORT_DRAWING_H

#include "report/Report.h"

namespace cudatidy {

/// As SVG: threads across, time down, and barriers as lines. Nothing unless the
/// scenario has two threads.
void drawScenario(const llvm::json::Value &Scenario, llvm::raw_ostream &OS);

} // namespace cudatidy

#endif
