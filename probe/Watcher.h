// Follows the pass manager through its callbacks, and reports each pass run.
#ifndef PASSTRAIL_WATCHER_H
#define PASSTRAIL_WATCHER_H

#include "Differ.h"
#include "Link.h"

#include "Version.h"

#include "llvm/Passes/PassBuilder.h"

namespace passtrail {

class Watcher {
public:
  Watcher(llvm::PassBuilder &Builder, Decoder Config);

private:
  /// A pass that is running.
  struct Frame {
    /// The functions that it was given. None means the whole module.
    llvm::SmallVector<GlobalRecord *, 1> Functions;
    /// The inliner lowers their counts, though it is not given them.
    std::vector<GlobalRecord *> ProfiledCallees;
    bool RunsPasses = false;
    bool RunsLoopPasses = false;
    bool IsOnLoop = false;
    bool OnlyReads = false;
    /// The host's own printing of the result, which is no step.
    bool IsOutput = false;
    bool PrecedesOutput = false;
    /// The pass will mark this function's loops only because the probe collects remarks.
    llvm::Function *ToUnmark = nullptr;
  };

  struct CodegenOptions {
    /// Clang's own target machine is used, and not one like that of `llc`.
    bool InClang = false;
    unsigned Level = 0;
  };

  void start(const IRUnit &IR);
  void before(llvm::StringRef Class, const IRUnit &IR, bool Skipped);
  void after(const IRUnit *IR, const llvm::PreservedAnalyses &Kept);
  LoopAnalyses analysesOf(const llvm::Loop &L) const;
  void generateCode(CodegenOptions Wanted);
  void awaitEdits();
  void removeTags(const Frame &Scope);
  void addFunctions(Frame &Scope, const IRUnit &IR);
  void writeUnit(Encoder &Out, const IRUnit &IR, const Frame &Scope);
  /// Ends a message with the facts of the step, and sends it.
  void sendFacts(Encoder &Message);
  void writeFacts(Encoder &Message);
  llvm::StringRef passName(llvm::StringRef Class);
  std::string expanded(llvm::StringRef Typed);

  llvm::PassBuilder &Builder;
  LinkStep Link;
  llvm::FunctionAnalysisManager *FunctionAnalyses = nullptr;
  std::string Pipeline;
  std::string LinkPipeline;
  std::optional<CodegenOptions> Generator;
  LoopOptions Options;
  bool KeepsBacktraces = false;
  bool HostWantsRemarks = false;
  bool AwaitsEdits = false;
  llvm::DenseSet<Id> StepsToSkip;

  llvm::PassInstrumentationCallbacks OwnNames;
  llvm::StringMap<std::string> TypedNames;
  Channel Pipe;
  llvm::Module *M = nullptr;
  std::unique_ptr<Differ> Diff;
  std::vector<Frame> Running;
  List Remarks;
  Id LastStep = 0;
  bool TagsRemoved = false;
  /// Since the loop passes began, one was checked only near its loop.
  bool CheckedInPart = false;
};

} // namespace passtrail

#endif
