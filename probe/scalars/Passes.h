// The passes that the probe offers, whether or not it is watching.
#ifndef PASSTRAIL_SCALARS_PASSES_H
#define PASSTRAIL_SCALARS_PASSES_H

#include "Version.h"

#include "llvm/Passes/PassBuilder.h"

namespace passtrail {

/// Recomputes each block's scalars inside that block, from loop counters, arguments and constants.
struct IndependentBlocksPass : PassMixin<IndependentBlocksPass> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
};

/// Prints the scalar evolution of one function as the JSON that `whatif/src/scalars.rs` reads.
struct ScalarsQueryPass : PassMixin<ScalarsQueryPass> {
  /// The function's place among the module's definitions, since it may have no name.
  unsigned Definition = 0;

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses) const;
  static bool isRequired() { return true; }
};

/// Offers `independent-blocks` and `passtrail-scalars<N>`.
void registerScalarPasses(llvm::PassBuilder &Builder);

} // namespace passtrail

#endif
