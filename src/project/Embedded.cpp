// The units for the CUDA in Python files, and the flags that setup.py gives.
#include "compile/Files.h"
#include "compile/Installation.h"
#include "project/Project.h"
#include "project/Python.h"
#include "project/Sources.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {

static std::string programName(StringRef File, size_t Index) {
  return (File + "." + Twine(Index + 1)).str();
}

/// Where a builder finds its own headers.
static std::vector<std::string> foldersOf(StringRef Package, StringRef Folder) {
  const StringRef Headers = Package == "cupy"     ? "_core/include"
                            : Package == "pycuda" ? "cuda"
                                                  : "";
  const std::string Found =
      Headers.empty() ? "" : findPackage(Package, Headers, Folder);
  if (Found.empty())
    return {};
  return {"-isystem", '"' + Found + '"'};
}

static bool namesArchitecture(StringRef Flag) {
  Flag = Flag.ltrim('-');
  return Flag.starts_with("arch") || Flag.starts_with("gencode") ||
         Flag.starts_with("gpu-arch") || Flag.starts_with("generate-code");
}

Expected<std::vector<PythonFile>> Project::readEmbedded() {
  std::vector<std::pair<std::string, std::string>> Texts;
  Texts.reserve(PythonFiles.size());
  for (const std::string &File : PythonFiles)
    Texts.emplace_back(File, Sources.text(File).str());
  Expected<std::vector<PythonFile>> Read = readPython(Texts);
  if (!Read)
    return Read;
  PythonGaps.clear();
  for (const auto [Position, Own] : enumerate(*Read)) {
    const std::string &File = PythonFiles[Position];
    const auto Add = [&](const std::string &Name, EmbeddedSource Source) {
      substituteFile(Name, Source.Text);
      Source.Owner = File;
      Sources.Embedded[Name] = std::move(Source);
    };
    for (const auto [Index, Program] : enumerate(Own.Programs)) {
      for (const EmbeddedSource &Each : Program.Parts)
        Add(programName(File, Index) + "." + Each.Name, Each);
      for (const EmbeddedSource &Each : Program.Headers)
        Add(programName(File, Index) + "/" + Each.Name, Each);
    }
    for (const PythonGap &Each : Own.Gaps)
      PythonGaps.push_back(
          {Sources.locate(Each.File, Each.Start), "", Each.Reason});
  }
  return Read;
}

Expected<bool> Project::embeds(StringRef File, StringRef Text,
                               const StringMap<std::string> &Changed) {
  Expected<std::vector<PythonFile>> Read =
      readPython({{File.str(), Text.str()}});
  if (!Read)
    return Read.takeError();
  ptrdiff_t Same = 0;
  const auto Compare = [&](const std::string &Name, StringRef New) {
    const StringRef Old =
        Changed.contains(Name) ? Changed.at(Name) : Sources.text(Name);
    Same += beforeLaunchers(New) == beforeLaunchers(Old);
  };
  for (const auto [Index, Program] : enumerate(Read->front().Programs)) {
    for (const EmbeddedSource &Each : Program.Parts)
      Compare(programName(File, Index) + "." + Each.Name, Each.Text);
    for (const EmbeddedSource &Each : Program.Headers)
      Compare(programName(File, Index) + "/" + Each.Name, Each.Text);
  }
  return Same == count_if(Sources.Embedded, [&](const auto &Each) {
           return Each.second.Owner == File;
         });
}

Error Project::addPython(std::vector<Unit> &Units) {
  sort(PythonFiles);
  PythonFiles.erase(llvm::unique(PythonFiles), PythonFiles.end());
  erase_if(PythonFiles, [&](const std::string &File) {
    Expected<std::string> Text = readBytes(File);
    if (!Text)
      PythonFailures.push_back({File, toString(Text.takeError())});
    return !Text || !mayEmbedCuda(*Text);
  });
  Expected<std::vector<PythonFile>> Read = readEmbedded();
  if (!Read)
    return Read.takeError();
  for (const auto [File, Own] : zip(PythonFiles, *Read)) {
    if (!Own.Error.empty())
      PythonFailures.push_back({File, Own.Error});
    const StringRef Folder = path::parent_path(File);
    for (const auto [Index, Program] : enumerate(Own.Programs))
      for (const EmbeddedSource &Part : Program.Parts) {
        const std::string Name = programName(File, Index);
        std::vector<std::string> Line = {Part.Name == "cu" ? "nvcc" : "c++"};
        if (Part.Name == "cu" && none_of(Part.Flags, namesArchitecture))
          Line.emplace_back("-arch=native");
        append_range(Line, Part.Flags);
        append_range(Line, foldersOf(Program.Package, Folder));
        Line.push_back("-idirafter" + ownFile("share/cuda-tidy/include"));
        if (!Program.Headers.empty())
          Line.push_back("-I\"" + Name + '"');
        append_range(Line, Options.Flags.value_or(std::vector<std::string>()));
        if (Error Failed = add(
                {Folder, Name + "." + Part.Name, std::move(Line), ""}, Units))
          return Failed;
      }
  }
  return Error::success();
}

std::vector<std::string> Project::flagsFromSetup(StringRef File) {
  if (!Extensions) {
    Extensions.emplace();
    std::vector<std::pair<std::string, std::string>> Texts;
    for (const std::string &Each :
         make_filter_range(filesOfCheckout(), isPython))
      if (std::string Text = expectedToOptional(readBytes(Each)).value_or("");
          mayBuildExtension(Text))
        Texts.emplace_back(realPath(Each), std::move(Text));
    Expected<std::vector<PythonFile>> Read = readPython(Texts);
    if (!Read)
      errs() << "cuda-tidy: warning: " << printable(toString(Read.takeError()))
             << "\n";
    for (size_t I = 0; Read && I < Read->size(); ++I)
      for (const PythonExtension &Each : (*Read)[I].Extensions)
        Extensions->emplace_back(Texts[I].first, Each);
  }
  // A header, or a source that a pattern names, goes with the nearest.
  const std::string Real = realPath(File);
  const PythonExtension *Best = nullptr;
  std::tuple<bool, bool, int> BestRank;
  for (const auto &[Builder, Each] : *Extensions) {
    const bool IsListed = is_contained(Each.Sources, Real);
    int Nearness = kinship(Real, Builder);
    for (const std::string &Source : Each.Sources)
      Nearness = std::max(Nearness, kinship(Real, Source));
    const std::tuple Rank(
        IsListed, Each.IsOpen || any_of(Each.Sources, isSource), Nearness);
    if ((IsListed || isUnder(Real, path::parent_path(Builder))) &&
        (!Best || Rank > BestRank))
      std::tie(Best, BestRank) = std::pair(&Each, Rank);
  }
  if (!Best)
    return {};
  return isHostSource(File) ? Best->HostFlags : Best->CudaFlags;
}

} // namespace cudatidy
