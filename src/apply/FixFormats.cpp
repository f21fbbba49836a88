#include "apply/FixFormats.h"
#include "compile/Files.h"
#include "clang/Tooling/DiagnosticsYaml.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace tooling = clang::tooling;

namespace cudatidy {
namespace {

constexpr unsigned ContextLines = 3;

/// Each with its end.
std::vector<StringRef> splitLines(StringRef Text) {
  std::vector<StringRef> Lines;
  while (!Text.empty()) {
    Lines.push_back(Text.take_front(Text.split('\n').first.size() + 1));
    Text = Text.substr(Lines.back().size());
  }
  return Lines;
}

/// Whole lines [First, Last) of the old text, and the edits inside them.
struct Block {
  size_t First;
  size_t Last;
  std::vector<Edit> Edits;
};

class Differ {
public:
  explicit Differ(const FileChange &Change)
      : Change(Change), Lines(splitLines(Change.Before)) {}

  void write(raw_ostream &OS) {
    const std::vector<Block> All = blocks();
    for (ArrayRef<Block> Rest = All; !Rest.empty();) {
      size_t Count = 1;
      while (Count < Rest.size() && Rest[Count].First - Rest[Count - 1].Last <=
                                        size_t{2} * ContextLines)
        ++Count;
      writeHunk(Rest.take_front(Count), OS);
      Rest = Rest.drop_front(Count);
    }
  }

private:
  size_t startOf(size_t Line) const {
    return Line < Lines.size() ? Lines[Line].data() - Change.Before.data()
                               : Change.Before.size();
  }

  size_t lineOf(size_t Offset) const {
    const auto After = partition_point(Lines, [&](StringRef Line) {
      return Line.data() <= Change.Before.data() + Offset;
    });
    return std::max<size_t>(After - Lines.begin(), 1) - 1;
  }

  std::vector<Block> blocks() const {
    std::vector<Block> All;
    for (Edit Each : Change.Edits) {
      const size_t First = lineOf(Each.Offset);
      if (All.empty() || All.back().Last < First)
        All.push_back({First, First, {}});
      All.back().Last =
          std::min(lineOf(Each.Offset + Each.Length) + 1, Lines.size());
      Each.Offset -= startOf(All.back().First);
      All.back().Edits.push_back(std::move(Each));
    }
    return All;
  }

  void writeHunk(ArrayRef<Block> Blocks, raw_ostream &OS) {
    std::string Body;
    const auto Add = [&](char Mark, ArrayRef<StringRef> Some) {
      for (const StringRef Line : Some)
        Body +=
            Mark + Line.str() +
            (Line.ends_with("\n") ? "" : "\n\\ No newline at end of file\n");
    };
    const auto Old = [&](size_t First, size_t Last) {
      return ArrayRef(Lines).slice(First, Last - First);
    };
    const size_t First = Blocks.front().First -
                         std::min<size_t>(Blocks.front().First, ContextLines);
    const size_t Last =
        std::min(Blocks.back().Last + ContextLines, Lines.size());
    size_t At = First;
    size_t NewCount = Last - First;
    for (const Block &Each : Blocks) {
      const size_t Start = startOf(Each.First);
      const std::string Text =
          FileChange{"",
                     Change.Before.substr(Start, startOf(Each.Last) - Start),
                     Each.Edits}
              .after();
      const std::vector<StringRef> New = splitLines(Text);
      Add(' ', Old(At, Each.First));
      Add('-', Old(Each.First, Each.Last));
      Add('+', New);
      NewCount += New.size() - (Each.Last - Each.First);
      At = Each.Last;
    }
    Add(' ', Old(At, Last));
    OS << "@@ -" << First + 1 << ',' << Last - First << " +"
       << First + 1 + Shift << ',' << NewCount << " @@\n"
       << Body;
    Shift += NewCount - (Last - First);
  }

  const FileChange &Change;
  std::vector<StringRef> Lines;
  /// The lines that earlier hunks added, modulo its range.
  size_t Shift = 0;
};

/// A file's name as git writes it: quoted as in C if it has to be, and with a
/// tab to tell where one with spaces ends.
std::string spellName(const std::string &Name) {
  if (none_of(Name, [](char C) {
        return isASCII(C) && (!isPrint(C) || C == '"' || C == '\\');
      }))
    return StringRef(Name).contains(' ') ? Name + '\t' : Name;
  std::string Quoted;
  raw_string_ostream OS(Quoted);
  (OS << '"').write_escaped(Name) << '"';
  return Quoted;
}

tooling::DiagnosticMessage convert(const Message &From) {
  tooling::DiagnosticMessage To(From.Text);
  To.FilePath = From.Where.File;
  To.FileOffset = From.Where.Offset;
  for (const Edit &Each : From.Fix)
    consumeError(To.Fix[Each.File].add(
        {Each.File, Each.Offset, Each.Length, Each.Text}));
  return To;
}

} // namespace

void writeDiff(ArrayRef<FileChange> Changes, StringRef Folder,
               raw_ostream &OS) {
  const auto HoldsAll = [&](StringRef Root) {
    return all_of(Changes, [&](const FileChange &Each) {
      return isUnder(Each.Path, Root);
    });
  };
  std::string Root = HoldsAll(Folder) ? Folder.str() : findReportRoot(Folder);
  while (Root != "/" && !HoldsAll(Root))
    Root = sys::path::parent_path(Root).str();
  if (Root != Folder)
    errs() << "cuda-tidy: note: apply the patch in '" << printable(Root)
           << "'\n";
  for (const FileChange &Each : Changes) {
    const StringRef Name =
        StringRef(Each.Path).drop_front(Root.size()).ltrim('/');
    OS << "--- " << spellName("a/" + Name.str()) << "\n+++ "
       << spellName("b/" + Name.str()) << '\n';
    Differ(Each).write(OS);
  }
}

void exportFixes(ArrayRef<Finding> Findings, raw_ostream &OS) {
  tooling::TranslationUnitDiagnostics All;
  for (const Finding &Each : Findings) {
    tooling::Diagnostic &Next = All.Diagnostics.emplace_back(
        Each.Check,
        Each.Level == Severity::Error ? tooling::Diagnostic::Error
                                      : tooling::Diagnostic::Warning,
        "");
    Next.Message = convert(Each.Warning);
    for (const Message &Note : Each.Notes)
      Next.Notes.push_back(convert(Note));
  }
  yaml::Output Writer(OS);
  Writer << All;
}

} // namespace cudatidy
