#include "parse/ParseErrors.h"
#include "parse/Cures.h"
#include "clang/AST/DeclCXX.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Scope.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace cudatidy {

/// Whether a note shows the other declaration of a name in a system header.
static bool namesRivalInSystemHeader(const Diagnostic &Note) {
  return llvm::is_contained<unsigned>({diag::note_previous_definition,
                                       diag::note_previous_declaration,
                                       diag::note_ambiguous_candidate,
                                       diag::note_template_prev_declaration,
                                       diag::note_using_decl_target},
                                      Note.getID()) &&
         Note.hasSourceManager() &&
         Note.getSourceManager().isInSystemHeader(Note.getLocation());
}

/// What the parser is in, whatever Clang may be instantiating from there.
static const DeclContext *contextOfParser(const Sema &Actions) {
  if (!Actions.inTemplateInstantiation())
    return Actions.CurContext;
  const clang::Scope *Open = Actions.getCurScope();
  while (Open && !Open->getEntity())
    Open = Open->getParent();
  return Open ? Open->getEntity() : nullptr;
}

void ParseErrors::start(CompilerInstance &Parsing, bool IsWholeUnit) {
  Compiler = &Parsing;
  MayBeDormant = IsWholeUnit;
}

/// The outermost function that is a template or belongs to one, or else the
/// innermost such class.
const NamedDecl *ParseErrors::templateAround(const Diagnostic &Info) const {
  if (!MayBeDormant || !Compiler->hasSema() || Info.getLocation().isInvalid() ||
      (Info.getID() >= diag::DIAG_START_LEX &&
       Info.getID() < diag::DIAG_START_PARSE))
    return nullptr;
  // A body that is never closed has swallowed the rest of the file.
  const SourceManager &Sources = Compiler->getSourceManager();
  const auto [File, Offset] =
      Sources.getDecomposedExpansionLoc(Info.getLocation());
  if (Sources.getBufferData(File).substr(Offset).ltrim().empty())
    return nullptr;
  const NamedDecl *Found = nullptr;
  for (const DeclContext *In = contextOfParser(Compiler->getSema());
       In && In->isDependentContext(); In = In->getLexicalParent())
    if (isa<FunctionDecl>(In) || (!Found && isa<CXXRecordDecl>(In)))
      Found = cast<NamedDecl>(In);
  return Found ? cast<NamedDecl>(Found->getCanonicalDecl()) : nullptr;
}

void ParseErrors::HandleDiagnostic(DiagnosticsEngine::Level Level,
                                   const Diagnostic &Info) {
  constexpr size_t MaxNotes = 8;
  const bool IsNote = Level == DiagnosticsEngine::Note;
  if (!IsNote)
    InError = Level >= DiagnosticsEngine::Error;
  if (!InError)
    return;
  DiagnosticConsumer::HandleDiagnostic(Level, Info);
  const Place Where =
      Info.hasSourceManager()
          ? Converter.placeOf(Info.getLocation(), Info.getSourceManager())
          : Place();
  SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  llvm::append_range(Repairs,
                     repairsFor(Info, Compiler && Compiler->hasSema()
                                          ? Compiler->getSema().CurContext
                                          : nullptr));
  if (IsNote) {
    Error &Last = All.back();
    if (Text.starts_with("in instantiation of"))
      Last.Places.push_back(Where);
    Last.ClashesWithSystem |= namesRivalInSystemHeader(Info);
    if (Last.Notes.size() < MaxNotes)
      Last.Notes.push_back(
          {Converter.locate(Where), std::string(Text), {}, {}});
    return;
  }
  const bool MayBeFirst = !first();
  Error &New =
      All.emplace_back(Error{{Where}, std::string(Text), templateAround(Info)});
  New.IsMissingHeader = Info.getID() == diag::err_pp_file_not_found;
  if (MayBeFirst && Compiler)
    New.Cure = cureFor(Info, Compiler->getPreprocessor());
  if (New.Template)
    Templates.insert(New.Template);
  else
    FirstAwake = std::min(FirstAwake, All.size() - 1);
}

void ParseErrors::wake(const Decl *Template) {
  if (!Template || !Templates.erase(Template->getCanonicalDecl()))
    return;
  for (auto [Index, Each] : llvm::enumerate(All))
    if (Each.Template == Template->getCanonicalDecl()) {
      Each.Template = nullptr;
      FirstAwake = std::min(FirstAwake, Index);
    }
}

void ParseErrors::noticeDefinition(const Decl &Defined) {
  if (Templates.empty())
    return;
  if (const auto *Function = dyn_cast<FunctionDecl>(&Defined))
    wake(Function->getTemplateInstantiationPattern());
  else if (const auto *Class = dyn_cast<CXXRecordDecl>(&Defined))
    wake(Class->getTemplateInstantiationPattern());
}

/// Clang makes no instance of a template that it has given up on, and may drop
/// its uses without a word. So any other mention of its name counts as a use.
void ParseErrors::finishUnit() {
  const SourceManager &Sources = Compiler->getSourceManager();
  for (const Decl *Template : llvm::to_vector(Templates)) {
    const auto &Named = *cast<NamedDecl>(Template);
    if (llvm::none_of(Named.redecls(), std::mem_fn(&Decl::isInvalidDecl)))
      continue;
    size_t Mentions = 0;
    for (const auto &[File, Contents] :
         llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
      if (const auto Text = Contents->getBufferDataIfLoaded();
          Text && Named.getIdentifier())
        Mentions += Text->count(Named.getName());
    if (Mentions != llvm::range_size(Named.redecls()))
      wake(Template);
  }
  MayBeDormant = false;
}

const ParseErrors::Error *ParseErrors::first() const {
  return FirstAwake < All.size() ? &All[FirstAwake] : nullptr;
}

void ParseErrors::report(Result &Made) {
  constexpr size_t MaxErrors = 5;
  Made.Repairs = Repairs;
  if (!first())
    return;
  Made.ParseError = first()->Text + first()->Cure;
  Made.MayBeForNvrtc = first()->ClashesWithSystem;
  Made.LacksHeader = first()->IsMissingHeader;
  size_t Shown = 0;
  for (const Error &Each : All) {
    if (Each.Template)
      continue;
    Made.Findings.push_back(
        {ParseErrorCheck,
         Severity::Error,
         {Converter.locate(Each.Places.front()), Each.Text, {}, {}},
         Each.Notes,
         ""});
    // Errors after a missing header mostly follow from it.
    if (++Shown == MaxErrors || Each.IsMissingHeader)
      break;
  }
}

} // namespace cudatidy
