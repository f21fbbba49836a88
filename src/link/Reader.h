// Reads the code of a summary.
#ifndef CUDA_TIDY_LINK_READER_H
#define CUDA_TIDY_LINK_READER_H

#include "link/Records.h"
#include "link/Summary.h"
#include "llvm/Support/DataExtractor.h"

#include <map>

namespace cudatidy {

/// A symbol of another file. Its place is a byte of that file.
class StoredSymbol final : public Symbol {
public:
  std::string name() const override { return Name.str(); }
  std::string fullName() const override {
    return (Scope.empty() ? "" : Scope.str() + "::") + Name.str();
  }
  unsigned line() const override { return 0; }
  int64_t offset() const override { return InClass; }
  int64_t size() const override {
    return InThisFile ? InThisFile->size() : Bytes;
  }
  NumberType numberType() const override {
    return InThisFile ? InThisFile->numberType() : AsNumber;
  }
  std::string contents() const override {
    return InThisFile ? InThisFile->contents() : "";
  }

  StringRef Name, Scope, File;
  unsigned Byte = 0;
  int64_t InClass = 0, Bytes = 0;
  NumberType AsNumber;
};

/// The one symbol for each field and global that several files name.
using SharedSymbols = std::map<uint64_t, const Symbol *>;

/// It owns what it reads, and refers to the summary.
class Reader {
public:
  Reader(const Summary &From, Terms &Pool, SharedSymbols &Shared);
  Reader(const Reader &) = delete;
  Reader &operator=(const Reader &) = delete;
  ~Reader();

  /// One for each of the summary's, or none if the code is damaged.
  ArrayRef<FunctionCode> functions() const { return Functions; }

  /// Null if the summary has none for that function.
  const Trace *bodyOf(const Symbol &Function, bool IsCalled = false);

private:
  bool readUntil(std::optional<Record> Last);
  void read(Record Kind);
  void readSymbol();
  void readTerm();
  void readCarry();
  void readGuard();
  void readPromise();
  void readFunction();
  const CallSite *readCall();
  void readBody();
  void readCallee();
  NumberType readType();
  Collective readCollective();

  int64_t number() { return Data.getSLEB128(At); }
  /// These fail, and give 0 or null, for what is out of range.
  unsigned upTo(uint64_t Highest);
  template <class T> T upTo(T Highest) {
    return static_cast<T>(upTo(static_cast<uint64_t>(Highest)));
  }
  /// The length of a list, which the rest of the bytes must have room for.
  unsigned count() { return upTo(Data.size() - At.tell()); }
  template <class T> T *optional(const std::vector<T *> &Earlier) {
    const unsigned Position = upTo(uint64_t{Earlier.size()});
    return Position == 0 ? nullptr : Earlier[Position - 1];
  }
  template <class T> T *required(const std::vector<T *> &Earlier) {
    T *Found = optional(Earlier);
    IsDamaged |= !Found;
    return Found;
  }
  const Term *term() { return required(TermList); }
  void readPairs(SmallVectorImpl<std::pair<const Term *, const Term *>> &Into);

  const Summary &From;
  Terms &Pool;
  SharedSymbols &Shared;
  llvm::DataExtractor Data;
  llvm::DataExtractor::Cursor At{0};
  bool IsDamaged = false, HasReadBodies = false;

  std::vector<const Symbol *> SymbolList;
  std::vector<const Term *> TermList;
  std::vector<Loop *> LoopList;
  std::vector<const Guard *> GuardList;
  std::vector<const Promise *> PromiseList;
  llvm::DenseMap<const Term *, Carry *> Carries;
  std::map<int64_t, int64_t> Serials;
  llvm::DenseMap<const Symbol *, StoredSymbol *> Own;

  /// Holds the loops, launches, promises and guards of all functions.
  Trace Storage = {};
  std::deque<CallSite> Calls;
  std::vector<FunctionCode> Functions;
  /// By function, and whether it is the trace for callers.
  std::map<std::pair<const Symbol *, bool>, Trace> Bodies;
};

} // namespace cudatidy

#endif
