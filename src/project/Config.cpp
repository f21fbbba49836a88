#include "project/Config.h"
#include "Checks.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "clang-tidy/GlobList.h"
#include "compile/Files.h"
#include "project/TidyContext.h"
#include "support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include CUDA_TIDY_MODULE_REGISTRY_HEADER

using namespace llvm;
using namespace clang::tidy;

namespace cudatidy {
namespace {

SmallVector<StringRef> splitGlobs(StringRef Globs) {
  SmallVector<StringRef> Parts;
  SplitString(Globs, Parts, ",\n");
  for (StringRef &Part : Parts)
    Part = Part.trim();
  erase(Parts, "");
  return Parts;
}

const ClangTidyCheckFactories &allFactories() {
  static const ClangTidyCheckFactories Factories = [] {
    ClangTidyCheckFactories All;
    for (const auto &Module : ClangTidyModuleRegistry::entries())
      Module.instantiate()->addCheckFactories(All);
    return All;
  }();
  return Factories;
}

/// "; did you mean 'x'?" if one of Known is near Name, or else Cure.
template <class Range>
std::string suggest(StringRef Name, const Range &Known, StringRef Cure) {
  std::pair<unsigned, StringRef> Best(4, "");
  for (const auto &Each : Known)
    Best = std::min(Best, {Name.edit_distance(Each.getKey()), Each.getKey()});
  return (Best.second.empty() ? "; " + Cure.str()
                              : "; did you mean '" + Best.second.str() + "'?");
}

/// A file may be shared with another version of clang-tidy, so there only
/// cuda-* names have to be known.
Error verifyGlobs(StringRef Globs, StringRef Source, bool IsShared) {
  for (StringRef Glob : splitGlobs(Globs)) {
    const bool IsNegative = Glob.consume_front("-");
    Glob = Glob.ltrim();
    const GlobList Pattern(Glob);
    if (Glob.starts_with("clang-") ||
        any_of(allFactories(), [&](const auto &Check) {
          return Pattern.contains(Check.getKey());
        }))
      continue;
    const std::string Problem =
        ("unknown check '" + Glob + "' in " + Source).str() +
        suggest(Glob, allFactories(), "see cuda-tidy --list-checks");
    if (!IsShared || Glob.starts_with("cuda"))
      return failure(Problem);
    if (!IsNegative)
      errs() << "cuda-tidy: warning: " << Problem << "\n";
  }
  return Error::success();
}

/// Has each check that is ours or enabled read its options.
Error verifyOptions(ClangTidyOptions Options, StringRef Source) {
  if (Options.CheckOptions.empty())
    return Error::success();
  Options.Checks = Options.Checks.value_or("") + ",cuda-*";
  TidyContext Tidy(Options);
  StringSet<> Asked;
  Tidy.Context.setOptionsCollector(&Asked);
  ClangTidyOptions::OptionMap Stored;
  for (const auto &Check : allFactories())
    if (Tidy.Context.isCheckEnabled(Check.getKey()))
      Check.getValue()(Check.getKey(), &Tidy.Context)->storeOptions(Stored);
  for (const ClangTidyError &Problem : Tidy.Consumer.take())
    if (StringRef(Problem.Message.Message).starts_with("invalid"))
      return failure("in " + Source + ": " + Problem.Message.Message);
  for (const StringRef Name : Options.CheckOptions.keys())
    if (Name.starts_with("cuda") && !Asked.contains(Name))
      return failure("unknown option '" + Name + "' in " + Source +
                     suggest(Name, Asked, "see cuda-tidy --explain CHECK"));
  return Error::success();
}

Expected<ClangTidyOptions> parse(StringRef Text, StringRef Source) {
  std::string Cause;
  auto Options = parseConfigurationWithDiags(
      MemoryBufferRef(Text, Source), [&](const SMDiagnostic &Problem) {
        if (Cause.empty())
          Cause = ("line " + Twine(Problem.getLineNo()) + ": " +
                   Problem.getMessage())
                      .str();
      });
  if (!Options)
    return failure(Source + " is not a clang-tidy configuration (" + Cause +
                   "); correct that line");
  if (Error Failed =
          verifyGlobs(Options->Checks.value_or(""), Source, /*IsShared=*/true))
    return Failed;
  return *Options;
}

/// clang-tidy passes over an empty file.
std::string nearestFile(StringRef Folder) {
  return findAbove(Folder, ".clang-tidy");
}

/// Reads File, or Text if there is no file, and what it inherits from Parent
/// up.
Expected<ClangTidyOptions> load(const std::string &File, std::string Text,
                                StringRef Parent) {
  if (!File.empty())
    if (Error Failed = readText(File).moveInto(Text))
      return Failed;
  if (StringRef(Text).trim().empty())
    return ClangTidyOptions();
  Expected<ClangTidyOptions> Own =
      parse(Text, File.empty() ? "--config" : File);
  if (!Own || !Own->InheritParentConfig.value_or(false))
    return Own;
  const std::string Next = nearestFile(Parent);
  Expected<ClangTidyOptions> Inherited =
      load(Next, "", sys::path::parent_path(sys::path::parent_path(Next)));
  if (!Inherited)
    return Inherited;
  return Inherited->merge(*Own, 1);
}

Error compileFilter(std::optional<std::string> &Pattern,
                    std::optional<Regex> &Filter) {
  const std::string Text = std::exchange(Pattern, std::nullopt).value_or("");
  std::string Cause;
  if (!Text.empty() && !Filter.emplace(Text).isValid(Cause))
    return failure("the header filter '" + Text +
                   "' is not a regular expression (" + Cause +
                   "); write one such as 'src/.*'");
  return Error::success();
}

Expected<Config> complete(ClangTidyOptions Options,
                          const ClangTidyOptions &Overrides, StringRef Source) {
  const std::string Requested = Overrides.Checks.value_or("");
  if (Error Failed = verifyGlobs(Requested, "--checks", /*IsShared=*/false))
    return Failed;

  selectChecks(Options, Requested);
  const std::string Globs = Options.Checks.value_or("");
  Options.mergeWith(Overrides, 1);
  Options.Checks = Globs;
  if (Error Failed = verifyOptions(Options, Source))
    return Failed;

  Config Made;
  Made.HeaderPattern = Options.HeaderFilterRegex;
  Made.ExcludedPattern = Options.ExcludeHeaderFilterRegex;
  // An empty filter in a file is what --dump-config wrote, not a choice.
  if (Overrides.HeaderFilterRegex == "")
    Options.HeaderFilterRegex = "^$";
  if (Error Failed = joinErrors(
          compileFilter(Options.HeaderFilterRegex, Made.HeaderFilter),
          compileFilter(Options.ExcludeHeaderFilterRegex,
                        Made.ExcludedHeaders)))
    return Failed;
  Options.HeaderFilterRegex = ".*";
  Options.SystemHeaders = false;

  const GlobList Selected(Globs);
  for (const auto &Check : allFactories())
    if (Selected.contains(Check.getKey()))
      Made.Enabled.push_back(Check.getKey().str());
  for (const StringRef Glob : splitGlobs(Globs))
    if (Glob.starts_with("clang-analyzer") && Selected.contains(Glob))
      Made.Enabled.push_back(Glob.str());
  sort(Made.Enabled);
  Made.HasOnlyCudaChecks = all_of(
      Made.Enabled, [](StringRef Name) { return Name.starts_with("cuda-"); });
  Made.Text = configurationAsText(Options);
  Made.Options = std::move(Options);
  return Made;
}

} // namespace

bool Config::showsHeader(StringRef Path) const {
  return (!HeaderFilter || HeaderFilter->match(Path)) &&
         (!ExcludedHeaders || !ExcludedHeaders->match(Path));
}

std::string Config::dump() const {
  ClangTidyOptions Shown = Options;
  Shown.HeaderFilterRegex = HeaderPattern;
  Shown.ExcludeHeaderFilterRegex = ExcludedPattern;
  TidyContext Tidy(Options);
  for (const auto &Check : allFactories())
    if (Tidy.Context.isCheckEnabled(Check.getKey()))
      Check.getValue()(Check.getKey(), &Tidy.Context)
          ->storeOptions(Shown.CheckOptions);
  return configurationAsText(Shown);
}

void selectChecks(ClangTidyOptions &Options, StringRef Requested) {
  const std::string Configured = Options.Checks.value_or("");
  // Only a part of this check is on unless someone asks for it.
  if (!GlobList(Configured + "," + Requested.str())
           .contains("cuda-index-overflow"))
    Options.CheckOptions.try_emplace("cuda-index-overflow.AnySize", "false");
  SmallVector<StringRef> Defaults;
  for (const CheckInfo &Check : allChecks())
    if (Check.OnByDefault)
      Defaults.push_back(Check.Name);
  const SmallVector<StringRef> Own = splitGlobs(Configured);
  SmallVector<StringRef> Globs = Defaults;
  append_range(Globs, Own);
  if (is_contained(Own, "-*") &&
      none_of(Own, [](StringRef Glob) { return Glob.starts_with("cuda"); })) {
    append_range(Globs, Defaults);
    copy_if(Own, std::back_inserter(Globs),
            [](StringRef Glob) { return Glob.starts_with("-cuda"); });
  }
  append_range(Globs, splitGlobs(Requested));
  Options.Checks = join(Globs, ",");
}

Expected<const Config *> Configs::forFolder(StringRef Folder) {
  const std::string Nearest = nearestFile(Folder);
  if (const auto It = Known.find(Nearest); It != Known.end())
    return &It->second;
  const bool IsGiven = !Flags.Text.empty() || !Flags.File.empty();
  const std::string &File = IsGiven ? Flags.File : Nearest;
  Expected<ClangTidyOptions> Options =
      load(File, Flags.Text,
           IsGiven ? Folder
                   : sys::path::parent_path(sys::path::parent_path(Nearest)));
  if (!Options)
    return Options.takeError();
  Expected<Config> Made = complete(std::move(*Options), Flags.Overrides,
                                   File.empty() ? "--config" : File);
  if (!Made)
    return Made.takeError();
  Made->Dumped = Flags.Dumped;
  Made->ExplainsCosts = Flags.ExplainsCosts;
  Made->Text += Flags.ExplainsCosts ? "--explain-costs" : Flags.Dumped;
  return &Known.try_emplace(Nearest, std::move(*Made)).first->second;
}

} // namespace cudatidy
