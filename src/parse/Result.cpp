#include "parse/Result.h"
#include "compile/Files.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace cudatidy {
namespace {

/// Lists the fields of each type once, for both a Writer and a Reader. Ref<T>
/// is the reference through which the archive sees a T.
template <class Archive, template <class> class Ref> class Layout {
protected:
  void transfer(Ref<Result> R) {
    lists(R.Inputs, R.ProjectFiles, R.Declarations, R.Findings);
    self().text(R.ParseError);
    self().text(R.Dump);
    self().text(R.Verdicts);
    lists(R.Repairs, R.Gaps, R.Kernels, R.Assumed, R.Absent, R.Names, R.Layers);
    lists(R.Includes, R.Repaired);
    lists(R.Seen.Errors, R.Seen.Findings, R.Seen.Bindings, R.Seen.Strays,
          R.Seen.Signatures, R.Seen.Strong);
    lists(R.Exports.Functions, R.Exports.Imports, R.Program);
    self().items(R.Exports.Files, [this](auto &File) { self().path(File); });
    self().text(R.Exports.Code);
    numbers(R.HeaderBytes, R.BrokenHeader, R.MayBeForNvrtc, R.LacksHeader,
            R.DropsHostWork, R.LacksProofs, R.IsPortable);
    self().text(R.Precompiled);
  }

private:
  Archive &self() { return static_cast<Archive &>(*this); }

  template <class... T> void numbers(T &...Values) {
    (self().number(Values), ...);
  }
  template <class... T> void lists(T &...Lists) { (list(Lists), ...); }
  template <class T> void list(T &List) {
    self().items(List, [this](auto &Item) { this->transfer(Item); });
  }

  void transfer(Ref<Input> I) {
    self().path(I.Path);
    numbers(I.Kind, I.Hash);
  }
  void transfer(Ref<ProjectFile> F) {
    self().path(F.Path);
    numbers(F.Hash);
    self().path(F.Spelling);
  }
  void transfer(Ref<Declaration> D) {
    numbers(D.Function, D.File, D.Begin, D.End, D.IsDefinition);
  }
  void transfer(Ref<Span> S) { numbers(S.Offset, S.Length); }
  void transfer(Ref<Edit> E) {
    self().path(E.File);
    numbers(E.Offset, E.Length);
    self().text(E.Text);
  }
  void transfer(Ref<uint64_t> N) { numbers(N); }
  void transfer(Ref<NameInHeader> N) { numbers(N.Name, N.Header, N.Changes); }
  void transfer(Ref<Repair> R) {
    self().path(R.File);
    numbers(R.Offset, R.Length);
    self().text(R.Word);
  }
  void transfer(Ref<Mark> M) {
    self().path(M.File);
    numbers(M.Offset, M.Value);
    self().text(M.Text);
  }
  void transfer(Ref<Signature> S) {
    transfer(S.At);
    numbers(S.End, S.Type, S.Restricts, S.IsDefinition, S.IsExternal);
  }
  void transfer(Ref<EditedFunction> F) {
    self().text(F.Name);
    self().path(F.File);
    numbers(F.Begin, F.End, F.InParameters);
  }
  void transfer(Ref<Location> L) {
    self().path(L.File);
    numbers(L.Offset, L.Line, L.Column);
    self().text(L.LineText);
  }
  void transfer(Ref<Gap> G) {
    transfer(G.Where);
    self().text(G.Function);
    self().text(G.Reason);
    numbers(G.LacksInstance);
  }
  void transfer(Ref<KernelRow> K) {
    transfer(K.Where);
    self().text(K.Name);
    for (auto &Each : K.Answers) {
      numbers(Each.Is, Each.IsAsked);
      list(Each.Reasons);
    }
    list(K.Launches);
    numbers(K.HasInstance);
    self().text(K.Contract);
  }
  void transfer(Ref<Message> M) {
    transfer(M.Where);
    self().text(M.Text);
    self().text(M.Function);
    lists(M.Ranges, M.Fix, M.Edited);
  }
  void transfer(Ref<Finding> F) {
    self().text(F.Check);
    self().number(F.Level);
    transfer(F.Warning);
    list(F.Notes);
    self().text(F.Function);
    list(F.Launchers);
    self().text(F.Scenario);
    self().text(F.Setup);
    self().path(F.Unit);
  }

  void transfer(Ref<std::string> S) { self().text(S); }
  void transfer(Ref<Import> I) {
    numbers(I.Name, I.Class, I.IsPureVirtual);
    self().text(I.Word);
  }
  void transfer(Ref<CallEntry> C) {
    numbers(C.Callee, C.IsLocal, C.PassesInputs);
  }
  void transfer(Ref<FunctionEntry> F) {
    numbers(F.Name, F.Flags);
    self().text(F.Word);
    self().text(F.Scope);
    self().text(F.Interface);
    self().number(F.FirstClass);
    lists(F.Overrides, F.Classes, F.Calls);
  }
  void transfer(Ref<StoredModule> M) {
    self().path(M.Place.File);
    lists(M.Place.Targets, M.Place.Defines);
    self().text(M.Key);
    self().text(M.Root);
  }

  Layout() = default;
  friend Archive;
};

template <class T> using ConstRef = const T &;
template <class T> using MutableRef = T &;

class Writer : public Layout<Writer, ConstRef> {
public:
  Writer(raw_ostream &OS, StringRef Root) : OS(OS), Root(Root) {}

  void write(const Result &Value) { transfer(Value); }

  template <class T> void number(T Value) {
    encodeULEB128(static_cast<uint64_t>(Value), OS);
  }
  void text(StringRef Text) {
    number(Text.size());
    OS << Text;
  }
  void path(StringRef Path) {
    const bool IsRelative = isUnder(Path, Root);
    number(IsRelative);
    text(IsRelative ? Path.drop_front(Root.size()) : Path);
  }
  template <class T, class Function>
  void items(const std::vector<T> &List, const Function &Each) {
    number(List.size());
    for_each(List, Each);
  }

private:
  raw_ostream &OS;
  StringRef Root;
};

class Reader : public Layout<Reader, MutableRef> {
public:
  Reader(StringRef Bytes, StringRef Root)
      : Data(Bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8), Root(Root) {}

  bool read(Result &Value) {
    transfer(Value);
    return !errorToBool(At.takeError()) && Data.eof(At);
  }

  template <class T> void number(T &Value) {
    Value = static_cast<T>(Data.getULEB128(At));
  }
  void text(std::string &Text) {
    const uint64_t Size = Data.getULEB128(At);
    Text += Data.getBytes(At, Size);
  }
  void path(std::string &Path) {
    if (Data.getULEB128(At) != 0)
      Path = Root.str();
    text(Path);
  }
  template <class T, class Function>
  void items(std::vector<T> &List, const Function &Each) {
    for (uint64_t Left = Data.getULEB128(At); Left != 0 && At; --Left)
      Each(List.emplace_back());
  }

private:
  DataExtractor Data;
  DataExtractor::Cursor At{0};
  StringRef Root;
};

} // namespace

uint64_t hashBytes(StringRef Bytes) { return xxh3_64bits(Bytes); }

bool Result::reads(const Repair &Made) const {
  const std::string Real = realPath(Made.File);
  return any_of(ProjectFiles,
                [&](const ProjectFile &Each) { return Each.Path == Real; });
}

bool Result::lacksAnyOf(ArrayRef<Repair> Wanted) const {
  return any_of(Wanted, [&](const Repair &Each) {
    return !is_contained(Repaired, Each) && reads(Each);
  });
}

ArrayRef<NameInHeader> Result::usesOf(StringRef Name) const {
  const ArrayRef<NameInHeader> All = Names;
  const auto [First, End] =
      std::equal_range(All.begin(), All.end(), NameInHeader{hashName(Name)});
  return {First, End};
}

std::string serialize(const Result &Value, StringRef Root) {
  std::string Bytes;
  raw_string_ostream OS(Bytes);
  Writer(OS, Root).write(Value);
  support::endian::write(OS, hashBytes(Bytes), endianness::little);
  return Bytes;
}

bool quotes(const Result &Value, StringRef Root) {
  return !Root.empty() &&
         StringRef(serialize(Value, Root)).contains((Root + "/").str());
}

std::optional<Result> deserialize(StringRef Bytes, StringRef Root) {
  if (Bytes.size() < sizeof(uint64_t))
    return std::nullopt;
  const StringRef Payload = Bytes.drop_back(sizeof(uint64_t));
  Result Value;
  if (support::endian::read64le(Payload.end()) != hashBytes(Payload) ||
      !Reader(Payload, Root).read(Value) || !Value.Exports.isSound() ||
      any_of(Value.Declarations, [&](const Declaration &Each) {
        return Each.File >= Value.ProjectFiles.size();
      }))
    return std::nullopt;
  return Value;
}

} // namespace cudatidy
