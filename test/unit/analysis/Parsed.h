// Parses CUDA code with the real headers, for tests of the analyses.
#ifndef CUDA_TIDY_TEST_UNIT_ANALYSIS_PARSED_H
#define CUDA_TIDY_TEST_UNIT_ANALYSIS_PARSED_H

#include "tracer/Program.h"

namespace clang {
class ASTUnit;
} // namespace clang

namespace cudatidy {

class Parsed {
public:
  explicit Parsed(const std::string &Code);
  ~Parsed();

  bool hasErrors() const;
  Program &program() { return *Unit; }
  const Trace &trace(StringRef Function);
  /// The stores to memory in a function, which tests use as probes.
  std::vector<const Event *> stores(StringRef Function);

private:
  std::unique_ptr<ASTUnit> Ast;
  std::unique_ptr<Program> Unit;
};

} // namespace cudatidy

#endif
