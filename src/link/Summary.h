// What one file tells the others of its program, and needs from them.
#ifndef CUDA_TIDY_LINK_SUMMARY_H
#define CUDA_TIDY_LINK_SUMMARY_H

#include <cstdint>
#include <string>
#include <vector>

namespace cudatidy {

/// A function that a file calls and that only the link step can find: it has no
/// body there, or it is virtual.
struct Import {
  /// A hash of what the linker knows it by.
  uint64_t Name = 0;
  /// For a virtual call, the class that the object is known to have; else 0.
  uint64_t Class = 0;
  bool IsPureVirtual = false;
  /// How the source spells it, without its scope.
  std::string Word = {};
};

struct CallEntry {
  /// An index into the file's Functions if IsLocal, and else into its Imports.
  unsigned Callee = 0;
  bool IsLocal = false;
  /// Whether the caller's own callers have a say in what is passed.
  bool PassesInputs = false;
};

struct FunctionEntry {
  enum Flag : uint16_t {
    /// It hands its parameters to restrict pointers.
    Promises = 1,
    /// It reaches a barrier or a warp operation.
    Waits = 2,
    WaitsForGrid = 4,
    /// A check has asked how it is launched or called, and so may find
    /// something else once that is known.
    WantsCallers = 8,
    Kernel = 16,
    /// A program can have only one definition of it.
    Strong = 32,
    Main = 64,
    /// A finding in it may rest on a function that has no body here, such as
    /// one with restrict parameters.
    WantsBodies = 128,
    /// A launch that it leads to is the scenario of a finding, which its
    /// callers may rule out.
    ShowsFinding = 256,
    /// It allocates, copies, releases or launches on its caller's memory.
    Effects = 512,
    /// It is a device function whose whole trace is stored.
    Runs = 1024,
  };

  /// As in an Import; 0 if no other file can call it.
  uint64_t Name = 0;
  uint16_t Flags = 0;
  std::string Word;
  /// The class or namespace that it is in, or empty.
  std::string Scope;
  /// The same for the method that it overrides, or else for itself.
  std::string Interface;
  /// Of a virtual method: those that it overrides, and its class and all bases.
  std::vector<uint64_t> Overrides, Classes;
  /// The one of those that declares it first; 0 if it overrides none.
  uint64_t FirstClass = 0;
  std::vector<CallEntry> Calls;

  bool has(unsigned Any) const { return (Flags & Any) != 0; }
};

/// Where a file stands in the build, which tells one program from another.
struct BuildPlace {
  /// With links resolved.
  std::string File;
  /// The folders of the CMake targets that compile it, if there are any.
  std::vector<std::string> Targets;
  /// The -D flags of its command.
  std::vector<std::string> Defines;
};

/// The lists say who calls whom. The code is read only where that matters.
struct Summary {
  std::vector<FunctionEntry> Functions;
  std::vector<Import> Imports;
  /// The files that the code has places in.
  std::vector<std::string> Files;
  /// In the format of link/Records.h.
  std::string Code;

  /// Whether every index is in range.
  bool isSound() const {
    for (const FunctionEntry &Function : Functions)
      for (const CallEntry &Call : Function.Calls)
        if (Call.Callee >= (Call.IsLocal ? Functions.size() : Imports.size()))
          return false;
    return true;
  }
};

} // namespace cudatidy

#endif
