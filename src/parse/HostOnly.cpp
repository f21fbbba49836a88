#include "parse/HostOnly.h"
#include "compile/Files.h"
#include "cuda/Spaces.h"
#include "models/Runtime.h"
#include "source/Names.h"
#include "clang/AST/ASTContext.h"
#include "clang/Lex/Preprocessor.h"

#include <deque>
#include <set>

namespace cudatidy {
namespace {

/// The text between two of #if, #else and #endif.
struct Arm {
  StringRef File;
  unsigned Begin = 0, End = 0;
  /// The index of the #if around it.
  size_t Group = 0;
  /// The names that its code calls; `<<<` for a launch or a project's header.
  SmallVector<StringRef, 0> Calls = {};
};

/// The conditional code of some files, and which of it depends on the pass.
class Conditionals {
public:
  Conditionals() { Groups.emplace_back(); }

  void add(StringRef File, StringRef Text) {
    const std::vector<RawToken> Tokens = rawTokens(Text);
    size_t Open = 0;
    Arms.push_back({File});
    for (ArrayRef<RawToken> Rest = Tokens; !Rest.empty();) {
      const RawToken &First = Rest.front();
      const ArrayRef<RawToken> Line = Rest.drop_front().take_until(
          [](const RawToken &Each) { return Each.StartsLine; });
      if (First.Kind == tok::hash && !Line.empty())
        addDirective(Line, First.Text.data() - Text.data(), Open);
      else if (Open != 0)
        addCalls(Rest.take_front(Line.size() + 2));
      Rest = Rest.drop_front(Line.size() + 1);
    }
  }

  /// Follows the macros that depend on the pass. Returns whether it found more.
  bool spread() {
    const size_t Before = Macros.size();
    const auto Depends = [&](StringRef Name) { return Macros.contains(Name); };
    for (Group &Each : Groups) {
      Each.DependsOnPass = Groups[Each.Outer].DependsOnPass ||
                           llvm::any_of(Each.Tested, Depends);
      for (const auto &[Name, Body] : Each.Defined)
        if (Each.DependsOnPass || llvm::any_of(Body, Depends))
          Macros.insert(Name);
    }
    return Macros.size() > Before;
  }

  bool mayBeTestedIn(StringRef Text) const {
    return llvm::any_of(Macros.keys(),
                        [&](StringRef Name) { return Text.contains(Name); });
  }

  std::vector<Arm> armsOfPasses() const {
    std::vector<Arm> Found;
    llvm::copy_if(Arms, std::back_inserter(Found), [&](const Arm &Each) {
      return Groups[Each.Group].DependsOnPass && !Each.Calls.empty();
    });
    return Found;
  }

private:
  using Words = SmallVector<StringRef, 2>;
  /// From an #if to its #endif. The first one stands for all that is outside.
  struct Group {
    size_t Outer = 0;
    Words Tested = {};
    std::vector<std::pair<StringRef, Words>> Defined = {};
    bool DependsOnPass = false;
  };

  void addDirective(ArrayRef<RawToken> Line, unsigned Offset, size_t &Open) {
    const StringRef Word = Line.front().Text;
    Words Names;
    for (const RawToken &Each : Line.drop_front())
      if (Each.Kind == tok::raw_identifier)
        Names.push_back(Each.Text);
    if ((Word == "define" || Word == "undef") && !Names.empty())
      Groups[Open].Defined.emplace_back(Names.front(), Names);
    if (Word == "include" && Line.back().Kind == tok::string_literal)
      Arms.back().Calls.push_back("<<<");
    if (Word.starts_with("if")) {
      Groups.push_back({Open});
      Open = Groups.size() - 1;
    } else if (Word == "endif") {
      Open = Groups[Open].Outer;
    } else if (!Word.starts_with("el")) {
      return;
    }
    if (Word != "endif" && Open != 0)
      llvm::append_range(Groups[Open].Tested, Names);
    Arms.back().End = Offset;
    Arms.push_back({Arms.back().File, Offset, Offset, Open});
  }

  void addCalls(ArrayRef<RawToken> Code) {
    for (const auto [Own, Next] : llvm::zip(Code, Code.drop_front()))
      if (Own.Kind == tok::lesslessless ||
          (Own.Kind == tok::raw_identifier &&
           (Next.Kind == tok::l_paren || Next.Kind == tok::less)))
        Arms.back().Calls.push_back(Own.Text);
  }

  std::vector<Group> Groups;
  std::vector<Arm> Arms;
  llvm::StringSet<> Macros = {"__CUDA_ARCH__"};
};

/// Such as cudaFree, or cuMemAlloc, which is a macro.
bool isOfRuntime(StringRef Name, Preprocessor &PP, ASTContext &AST) {
  if (!Name.starts_with("cu"))
    return false;
  return PP.isMacroDefined(Name) ||
         llvm::any_of(
             AST.getTranslationUnitDecl()->lookup(PP.getIdentifierInfo(Name)),
             [](const NamedDecl *Each) {
               const FunctionDecl *Function = Each->getAsFunction();
               return Function && isStatus(Function->getReturnType());
             });
}

} // namespace

bool dropsHostWork(ArrayRef<ProjectFile> Files, Index &Functions,
                   Preprocessor &PP, ASTContext &AST,
                   DiagnosticConverter &Converter) {
  if (!PP.isMacroDefined("__CUDA_ARCH__"))
    return false;
  std::deque<std::string> Texts;
  for (const ProjectFile &File : Files)
    Texts.push_back(
        llvm::expectedToOptional(readBytes(File.Path)).value_or(""));
  Conditionals Code;
  std::vector<bool> IsRead(Files.size());
  do
    for (size_t I = 0; I < Files.size(); ++I)
      if (!IsRead[I] && (IsRead[I] = Code.mayBeTestedIn(Texts[I])))
        Code.add(Files[I].Path, Texts[I]);
  while (Code.spread());
  const std::vector<Arm> Arms = Code.armsOfPasses();
  if (Arms.empty())
    return false;
  // An arm was dropped if the AST has none of its names.
  std::set<std::pair<StringRef, unsigned>> Seen;
  llvm::StringSet<> Work = {"<<<"};
  forEachName(AST, /*InInstances=*/false, [&](const NameUse &Name) {
    const Place Where = Converter.placeOf(Name.Where, AST.getSourceManager());
    Seen.emplace(Where.File, Where.Offset);
    const auto *Function = dyn_cast_or_null<FunctionDecl>(Name.Named);
    if (Function && Name.IsDeclaration && !runsOnDevice(*Function) &&
        (!Function->isDefined() ||
         Functions.outline(*Function).reaches(
             Outline::Runtime | Outline::Launches | Outline::CallsOut)))
      Work.insert(nameOf(*Function));
  });
  return llvm::any_of(Arms, [&](const Arm &Each) {
    return Seen.lower_bound({Each.File, Each.Begin}) ==
               Seen.lower_bound({Each.File, Each.End}) &&
           llvm::any_of(Each.Calls, [&](StringRef Name) {
             return Work.contains(Name) || isOfRuntime(Name, PP, AST);
           });
  });
}

} // namespace cudatidy
