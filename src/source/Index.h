// The project's functions and classes in a translation unit, and an outline of
// each function that says whether it is worth tracing.
#ifndef CUDA_TIDY_SOURCE_INDEX_H
#define CUDA_TIDY_SOURCE_INDEX_H

#include "cuda/Collectives.h"
#include "source/Macros.h"
#include "source/Mentions.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

#include <functional>
#include <memory>
#include <vector>

namespace cudatidy {

struct Outline {
  enum Feature : uint32_t {
    /// A barrier, a warp operation or the creation of a group.
    Collectives = 1,
    SharedMemory = 2,
    /// A restrict parameter or local, or a parameter with a restrict field.
    Restrict = 4,
    ReadsStatus = 8,
    /// Reads a special register, or something else of the thread's own.
    ThreadState = 16,
    Launches = 32,
    UnrollHints = 64,
    /// The parser recovered from an error in it.
    Broken = 128,
    /// A barrier that needs the whole grid.
    GridBarrier = 256,
    DependencyWait = 512,
    /// Declares a cooperative group handle.
    GroupVariables = 1024,
    Lambdas = 2048,
    RestrictLocals = 4096,
    NamesKernel = 8192,
    CallsThrust = 16384,
    /// Its code may be in another file. Only a unit that makes a summary has
    /// this feature.
    CallsOut = 32768,
    /// Allocates memory for the GPU.
    Allocates = 1 << 16,
    /// Makes a dim3 from a comma expression.
    CommaSize = 1 << 17,
    /// Every kernel has it.
    Kernel = 1 << 18,
    /// Takes a step of a protocol, such as a wait on an mbarrier.
    Protocol = 1 << 19,
    Assembly = 1 << 20,
    /// Allocates or copies with the CUDA runtime, or hands a stream on.
    Runtime = 1 << 21,
    /// Lets a dependent kernel begin.
    Triggers = 1 << 22,
  };

  /// The features of the function's own body and parameters.
  uint32_t Own = 0;
  /// Those of the functions that it calls, at any depth. A kernel hands only
  /// Restrict and CallsOut up to the code that launches it.
  uint32_t Below = 0;
  /// The nodes in its body, and in all that following its calls would visit.
  unsigned Size = 0, TotalSize = 0;
  /// The project functions and lambdas that it calls or names.
  llvm::SmallSetVector<const FunctionDecl *, 4> Callees;

  bool has(unsigned Features) const { return (Own & Features) != 0; }
  bool reaches(unsigned Features) const {
    return ((Own | Below) & Features) != 0;
  }
};

class Index {
public:
  /// Elsewhere gives the features that a function has by code in other files.
  Index(ASTContext &Context, const ProjectNames &Names, Preprocessor *PP,
        std::function<unsigned(const FunctionDecl &)> Elsewhere);

  /// Every definition: plain functions, lambdas, templates and their instances.
  ArrayRef<const FunctionDecl *> functions() const { return Functions; }
  /// Every class definition as it is written, and the instances of templates.
  ArrayRef<const RecordDecl *> classes() const { return Classes; }

  /// The instances of a function as it is written; itself if it is no template.
  ArrayRef<const FunctionDecl *> instances(const FunctionDecl &Written) const;

  /// Whether a pointer to the function is made whose type could matter.
  bool isAddressTaken(const FunctionDecl &Written);

  /// Whether a `void *` to the function is kept, as for the node of a graph.
  bool isStoredUntyped(const FunctionDecl &Written) const {
    return StoredUntyped.contains(&Written);
  }

  const Mentions &mentions();
  MacroTexts &macros() { return Macros; }

  /// Empty for a function that has no body in the project.
  const Outline &outline(const FunctionDecl &Function) {
    return summary(Function, 0);
  }

  /// The locals that a loop assigns or increments by name, in its iterations.
  ArrayRef<const VarDecl *> assignedIn(const Stmt &Loop);

private:
  void addContext(const DeclContext &Context);
  void addDeclaration(const Decl &Declaration);
  void addFunction(const FunctionDecl &Function);
  void scan(const Stmt *Body, Outline &Result);
  void scanCall(const CallExpr &Call, Outline &Result,
                llvm::DenseSet<const Stmt *> &Harmless);
  Outline &scanned(const FunctionDecl &Function);
  const Outline &summary(const FunctionDecl &Function, unsigned Depth);

  ASTContext &Unit;
  const ProjectNames &Names;
  std::function<unsigned(const FunctionDecl &)> Elsewhere;
  MacroTexts Macros;
  /// Whether the lists are final. What a stand-in brings along stays out of
  /// them.
  bool IsComplete = false;
  std::optional<Mentions> Named;
  /// The names of functions that were met in a body or an initialiser.
  llvm::DenseSet<const Stmt *> Scanned;
  std::vector<const FunctionDecl *> Functions;
  std::vector<const RecordDecl *> Classes;
  llvm::DenseSet<const Decl *> Seen;
  llvm::DenseSet<const FunctionDecl *> AddressTaken, StoredUntyped;
  llvm::DenseMap<const FunctionDecl *, std::unique_ptr<Outline>> Outlines;
  llvm::DenseMap<const FunctionDecl *, SmallVector<const FunctionDecl *, 1>>
      Instances;
  llvm::DenseMap<const Stmt *, std::vector<const VarDecl *>> Assigned;
};

/// The function as it is written: the template of an instance, or itself.
const FunctionDecl &writtenForm(const FunctionDecl &Function);

/// The same for the outermost function around a lambda or a local class.
const FunctionDecl &writtenAround(const FunctionDecl &Function);

/// Whether a type is, or refers to, a class with a restrict field.
bool hasRestrictField(QualType Type);

} // namespace cudatidy

#endif
