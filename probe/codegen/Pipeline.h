// The code generator's own passes, with a watching pass after each.
//
// The legacy pass manager has no callbacks, but a target adds its passes through a virtual function.
#ifndef PASSTRAIL_CODEGEN_PIPELINE_H
#define PASSTRAIL_CODEGEN_PIPELINE_H

#include "Target.h"

#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LegacyPassManager.h"

namespace passtrail {

struct Duties;

struct CodegenPass {
  /// What `llc -stop-after` takes. Empty if the pass is not registered.
  std::string Name;
  std::string Title;
  /// Instruction selection, or a pass after it.
  bool OnMachineCode = false;
};

/// A pass is an index in `CodegenPipeline::Passes`. Without a function, it runs on the module.
class CodegenObserver {
public:
  virtual ~CodegenObserver() = default;
  /// This pass is expected to run next. An analysis that it needs may run on other functions first.
  virtual void expect(unsigned Pass, llvm::Function *F) = 0;
  virtual void hasRun(unsigned Pass, llvm::Function *F) = 0;
  /// The function's code is final, and the assembly printer comes next.
  virtual void willPrint(llvm::Function &F) = 0;
};

class CodegenPipeline {
public:
  CodegenPipeline(const CodegenTarget &Target, CodegenObserver &Observer, llvm::raw_pwrite_stream &Assembly);

  /// False if the target cannot write assembly.
  bool isWhole() const { return !Passes.empty(); }
  llvm::MachineModuleInfo &machineCode() { return Holder->getMMI(); }
  void run(llvm::Module &M) { Manager.run(M); }

  std::vector<CodegenPass> Passes;

private:
  void addWatched(llvm::Pass *Stock);
  unsigned list(const void *Identity, llvm::StringRef Title);
  /// Has the observer told before a pass begins, by the watcher that runs just before it or by a new one.
  void announce(unsigned Pass, bool OnModule);
  void addWatcher(llvm::Pass *Watcher, Duties &Its);

  CodegenObserver &Observer;
  llvm::legacy::PassManager Manager;
  /// The manager owns it.
  llvm::MachineModuleInfoWrapperPass *Holder;
  /// Those of the last watcher, if it runs on functions or loops.
  Duties *Last = nullptr;
  bool AfterLoopPass = false;
  bool AfterSelection = false;
};

} // namespace passtrail

#endif
