// The target machine that stock `llc` or `clang` would generate code with.
#ifndef PASSTRAIL_CODEGEN_TARGET_H
#define PASSTRAIL_CODEGEN_TARGET_H

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

namespace passtrail {

struct CodegenTarget {
  llvm::TargetMachine *Machine = nullptr;
  std::optional<llvm::TargetLibraryInfoImpl> Library;
  /// Why there is no machine.
  std::string Fault;
};

/// The one that clang made from its flags, and gave its optimizer.
CodegenTarget targetOfClang(llvm::PassBuilder &Builder, llvm::ModuleAnalysisManager &Analyses,
                            llvm::Module &M);
/// A new one from the options that `opt` shares with `llc`. Like `llc`, it gives the module its data layout.
CodegenTarget targetOfLlc(llvm::Module &M, unsigned Level);

} // namespace passtrail

#endif
