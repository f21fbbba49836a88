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
    numbers(R.ExhaustedBudgets, R.HeaderBytes);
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
    numbers(F.Hash, F.NamesArchitecture);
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
  void transfer(Ref<Message> M) {
    self().path(M.Where.File);
    numbers(M.Where.Offset, M.Where.Line, M.Where.Column);
    self().text(M.Where.LineText);
    self().text(M.Text);
    lists(M.Ranges, M.Fix);
  }
  void transfer(Ref<Finding> F) {
    self().text(F.Check);
    self().number(F.Level);
    transfer(F.Warning);
    list(F.Notes);
    self().text(F.Function);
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

std::string serialize(const Result &Value, StringRef Root) {
  std::string Bytes;
  raw_string_ostream OS(Bytes);
  Writer(OS, Root).write(Value);
  support::endian::write(OS, hashBytes(Bytes), endianness::little);
  return Bytes;
}

std::optional<Result> deserialize(StringRef Bytes, StringRef Root) {
  if (Bytes.size() < sizeof(uint64_t))
    return std::nullopt;
  const StringRef Payload = Bytes.drop_back(sizeof(uint64_t));
  Result Value;
  if (support::endian::read64le(Payload.end()) != hashBytes(Payload) ||
      !Reader(Payload, Root).read(Value) ||
      any_of(Value.Declarations, [&](const Declaration &Each) {
        return Each.File >= Value.ProjectFiles.size();
      }))
    return std::nullopt;
  return Value;
}

} // namespace cudatidy
