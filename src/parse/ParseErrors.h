// Takes the compiler's own diagnostics, of which only errors matter.
#ifndef CUDA_TIDY_PARSE_PARSEERRORS_H
#define CUDA_TIDY_PARSE_PARSEERRORS_H

#include "parse/Diagnostics.h"
#include "clang/Basic/Diagnostic.h"
#include "llvm/ADT/DenseSet.h"

namespace clang {
class CompilerInstance;
class Decl;
class NamedDecl;
} // namespace clang

namespace cudatidy {

/// nvcc checks little in a template until that is used. So an error in one is
/// *dormant*, and fails no file, unless the template turns out to have an
/// instance.
class ParseErrors : public clang::DiagnosticConsumer {
public:
  struct Error {
    /// Its place, then those of the instantiations behind it.
    std::vector<Place> Places;
    std::string Text;
    /// The template that it lies in, while it is dormant.
    const clang::NamedDecl *Template = nullptr;
    std::vector<Message> Notes = {};
    /// What the user can do about it, or empty.
    std::string Cure = {};
    bool IsMissingHeader = false;
    bool ClashesWithSystem = false;
  };

  explicit ParseErrors(DiagnosticConverter &Converter) : Converter(Converter) {}

  /// Without IsWholeUnit, as in a precompiled header, no error is dormant.
  void start(clang::CompilerInstance &Parsing, bool IsWholeUnit);
  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Info) override;
  /// Call it for each function and class that Clang defines.
  void noticeDefinition(const clang::Decl &Defined);
  /// Call it when the unit has been parsed.
  void finishUnit();

  /// The dormant ones too.
  llvm::ArrayRef<Error> all() const { return All; }
  /// The first that is not dormant, or null.
  const Error *first() const;

  /// Whether there are errors, and a shortcut may have caused them. None can
  /// cause a header to be missing.
  bool mayBeOfShortcuts() const { return first() && !first()->IsMissingHeader; }
  /// Whether another parse with the same shortcuts would get further.
  bool hasRepairs() const { return !Repairs.empty(); }

  /// Adds the first errors to the findings, and sets the cause.
  void report(Result &Made);

private:
  const clang::NamedDecl *templateAround(const clang::Diagnostic &Info) const;
  void wake(const clang::Decl *Template);

  DiagnosticConverter &Converter;
  clang::CompilerInstance *Compiler = nullptr;
  bool MayBeDormant = false;
  std::vector<Error> All;
  size_t FirstAwake = SIZE_MAX;
  llvm::DenseSet<const clang::Decl *> Templates;
  std::vector<Repair> Repairs;
  bool InError = false;
};

} // namespace cudatidy

#endif
