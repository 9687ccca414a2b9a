// The optimizer's second run under `-flto`, which the linker would make, on this one module.
#ifndef PASSTRAIL_LINK_H
#define PASSTRAIL_LINK_H

#include "llvm/Passes/PassBuilder.h"

namespace passtrail {

/// It runs with the compiler's own analysis managers, which know the target and its vector library.
class LinkStep {
public:
  explicit LinkStep(llvm::PassBuilder &Builder) : Builder(Builder) {
    Builder.registerAnalysisRegistrationCallback([this](llvm::ModuleAnalysisManager &Manager) {
      if (!Analyses)
        Analyses = &Manager;
    });
  }

  void run(llvm::Module &M, llvm::StringRef Pipeline) {
    llvm::ModulePassManager Passes;
    if (llvm::Error Failed = Builder.parsePassPipeline(Passes, Pipeline))
      llvm::report_fatal_error(std::move(Failed));
    // The linker starts with nothing cached.
    Analyses->invalidate(M, llvm::PreservedAnalyses::none());
    Analyses->clear();
    Passes.run(M, *Analyses);
  }

  llvm::ModuleAnalysisManager &analyses() { return *Analyses; }

private:
  llvm::PassBuilder &Builder;
  llvm::ModuleAnalysisManager *Analyses = nullptr;
};

} // namespace passtrail

#endif
