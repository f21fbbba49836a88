// The functions at which cuda-tidy steps into clangd. clangd has no extension
// point and installs no headers, so the linker's --wrap sends its calls to
// cudatidy::NAME, and cudatidy::stock::NAME is the original.
//
// A mangled name spells out the parameters: if a release of clangd changes
// them, the link fails.
#ifndef CUDA_TIDY_TOOLS_CLANGD_HOOKS_H
#define CUDA_TIDY_TOOLS_CLANGD_HOOKS_H

#include "clang-tidy/ClangTidyOptions.h"
#include "clang/AST/PrettyPrinter.h"
#include "clang/Frontend/PrecompiledPreamble.h"
#include "clang/Tooling/CompilationDatabase.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/JSON.h"
#include <cstdio>
#include <optional>

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes none.
#define CUDA_TIDY_HOOK(Declaration, Symbol)                                    \
  Declaration asm("__wrap_" Symbol);                                           \
  namespace stock {                                                            \
  Declaration asm("__real_" Symbol);                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace cudatidy {

using DatabasePtr = std::unique_ptr<clang::tooling::CompilationDatabase>;
using TidyProvider =
    llvm::function_ref<void(clang::tidy::ClangTidyOptions &, llvm::StringRef)>;

/// Gives a database commands for the files that it does not list.
CUDA_TIDY_HOOK(DatabasePtr inferMissingCommands(DatabasePtr Database),
               "_ZN5clang7tooling27inferMissingCompileCommandsESt10unique_"
               "ptrINS0_19CompilationDatabaseESt14default_deleteIS2_EE")

/// The last step before a command is used, which applies .clangd's flags.
CUDA_TIDY_HOOK(void mangleCommand(const void *Mangler,
                                  clang::tooling::CompileCommand &Command,
                                  llvm::StringRef File),
               "_ZNK5clang6clangd14CommandManglerclERNS_"
               "7tooling14CompileCommandEN4llvm9StringRefE")

/// Merges .clang-tidy, .clangd and clangd's defaults.
CUDA_TIDY_HOOK(clang::tidy::ClangTidyOptions tidyOptionsFor(
                   TidyProvider Provider, llvm::StringRef File),
               "_ZN5clang6clangd21getTidyOptionsForFileEN4llvm12function_"
               "refIFvRNS_4tidy16ClangTidyOptionsENS1_9StringRefEEEES6_")

/// clangd runs only the checks that it knows to be fast.
CUDA_TIDY_HOOK(std::optional<bool> isFastCheck(llvm::StringRef Check),
               "_ZN5clang6clangd15isFastTidyCheckEN4llvm9StringRefE")

/// clangd's end of the connection to the editor, as its Transport.h declares
/// it.
class Transport {
public:
  class MessageHandler {
  public:
    virtual ~MessageHandler() = default;
    virtual bool onNotify(llvm::StringRef Method, llvm::json::Value Params) = 0;
    virtual bool onCall(llvm::StringRef Method, llvm::json::Value Params,
                        llvm::json::Value Id) = 0;
    virtual bool onReply(llvm::json::Value Id,
                         llvm::Expected<llvm::json::Value> Result) = 0;
  };

  virtual ~Transport() = default;
  virtual void notify(llvm::StringRef Method, llvm::json::Value Params) = 0;
  virtual void call(llvm::StringRef Method, llvm::json::Value Params,
                    llvm::json::Value Id) = 0;
  virtual void reply(llvm::json::Value Id,
                     llvm::Expected<llvm::json::Value> Result) = 0;
  virtual llvm::Error loop(MessageHandler &Handler) = 0;
};

CUDA_TIDY_HOOK(std::unique_ptr<Transport> newTransport(
                   std::FILE *In, llvm::raw_ostream &Out,
                   llvm::raw_ostream *Mirror, bool Pretty, int Style),
               "_ZN5clang6clangd16newJSONTransportEP8_IO_FILERN4llvm11raw_"
               "ostreamEPS4_bNS0_15JSONStreamStyleE")

/// Names that start with two underscores are left out of the index for
/// completion.
CUDA_TIDY_HOOK(bool hasReservedName(const clang::Decl &Declaration),
               "_ZN5clang6clangd15hasReservedNameERKNS_4DeclE")
CUDA_TIDY_HOOK(bool hasReservedScope(const clang::DeclContext &Scope),
               "_ZN5clang6clangd16hasReservedScopeERKNS_11DeclContextE")

/// clangd's ParsedAST, its Position, and a result that is passed on unread.
class ParsedFile;
struct EditorPosition {
  int Line, Character;
};
struct UnreadResult {
  UnreadResult(const UnreadResult &) = delete;
  UnreadResult &operator=(const UnreadResult &) = delete;
  ~UnreadResult();
};

/// The hover at a position. clangd sends it from the thread that has called
/// this.
CUDA_TIDY_HOOK(UnreadResult findHover(ParsedFile &File, EditorPosition Where,
                                      const void *Style, const void *Index),
               "_ZN5clang6clangd8getHoverERNS0_9ParsedASTENS0_8PositionERKNS_"
               "6format11FormatStyleEPKNS0_11SymbolIndexE")

/// Decl::print, which makes the text of a hover.
CUDA_TIDY_HOOK(
    void printDeclaration(const clang::Decl *Declaration, llvm::raw_ostream &OS,
                          const clang::PrintingPolicy &Policy, unsigned Indent,
                          bool PrintsInstance),
    "_ZNK5clang4Decl5printERN4llvm11raw_ostreamERKNS_14PrintingPolicyEjb")

/// PrecompiledPreamble::Build, which parses the headers at the top of a file.
#if LLVM_VERSION_MAJOR >= 21
using PreambleDiagnostics = llvm::IntrusiveRefCntPtr<clang::DiagnosticsEngine>;
#define CUDA_TIDY_BUILD_PREAMBLE                                               \
  "_ZN5clang19PrecompiledPreamble5BuildERKNS_"                                 \
  "18CompilerInvocationEPKN4llvm12MemoryBufferENS_14PreambleBoundsENS4_"       \
  "18IntrusiveRefCntPtrINS_17DiagnosticsEngineEEENS9_INS4_"                    \
  "3vfs10FileSystemEEESt10shared_ptrINS_22PCHContainerOperationsEEbNS4_"       \
  "9StringRefERNS_17PreambleCallbacksE"
#else
using PreambleDiagnostics = clang::DiagnosticsEngine &;
#define CUDA_TIDY_BUILD_PREAMBLE                                               \
  "_ZN5clang19PrecompiledPreamble5BuildERKNS_"                                 \
  "18CompilerInvocationEPKN4llvm12MemoryBufferENS_14PreambleBoundsERNS_"       \
  "17DiagnosticsEngineENS4_18IntrusiveRefCntPtrINS4_"                          \
  "3vfs10FileSystemEEESt10shared_ptrINS_22PCHContainerOperationsEEbNS4_"       \
  "9StringRefERNS_17PreambleCallbacksE"
#endif
CUDA_TIDY_HOOK(llvm::ErrorOr<clang::PrecompiledPreamble> buildPreamble(
                   const clang::CompilerInvocation &Invocation,
                   const llvm::MemoryBuffer *Text, clang::PreambleBounds Bounds,
                   PreambleDiagnostics Diagnostics,
                   llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> Files,
                   std::shared_ptr<clang::PCHContainerOperations> Operations,
                   bool InMemory, llvm::StringRef Storage,
                   clang::PreambleCallbacks &Callbacks),
               CUDA_TIDY_BUILD_PREAMBLE)

} // namespace cudatidy

#endif
