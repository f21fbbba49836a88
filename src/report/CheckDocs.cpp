#include "report/CheckDocs.h"
#include "llvm/ADT/StringSwitch.h"

llvm::StringRef cudatidy::explainCheck(llvm::StringRef Check) {
  return llvm::StringSwitch<llvm::StringRef>(Check)
#include "CheckDocs.inc"
      .Default("");
}
