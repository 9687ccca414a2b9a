// Goes on from the optimizer's last pass through the code generator, and reports each of its pass runs.
#ifndef PASSTRAIL_CODEGEN_CODEGEN_H
#define PASSTRAIL_CODEGEN_CODEGEN_H

#include "Differ.h"
#include "MachineCode.h"
#include "Pipeline.h"

namespace passtrail {

/// What the stage needs of the optimizer's watcher.
struct StepReporter {
  Differ &Diff;
  Channel &Pipe;
  const List &Remarks;
  /// Begins a message of this stage.
  llvm::function_ref<Encoder()> NewMessage;
  /// Writes the facts of a step that is being ended.
  llvm::function_ref<void(Encoder &)> WriteFacts;
  /// Follows each step, which may have changed the IR.
  llvm::function_ref<void(bool)> AfterStep;
};

class CodegenWatcher final : public CodegenObserver {
public:
  CodegenWatcher(llvm::Module &M, StepReporter Report)
      : M(M), Report(Report), Shared{Report.Diff.Ids, Report.Diff.Table, llvm::ModuleSlotTracker(&M, false)} {
  }

  void run(const CodegenTarget &Target);

private:
  void expect(unsigned Pass, llvm::Function *F) override;
  void hasRun(unsigned Pass, llvm::Function *F) override;
  void willPrint(llvm::Function &F) override;
  void writeRun(Encoder &Out, unsigned Pass, const llvm::Function *F);
  void diffMachineCode(llvm::Function &F, List &Changes);
  void sendAssembly(llvm::StringRef Marked);

  llvm::Module &M;
  StepReporter Report;
  MachineContext Shared;
  CodegenPipeline *Pipeline = nullptr;
  llvm::DenseMap<const llvm::Function *, std::unique_ptr<MachineCode>> Code;
  /// The function and the instruction that each mark in the assembly stands for.
  std::vector<std::pair<Id, Id>> Marks;
};

} // namespace passtrail

#endif
