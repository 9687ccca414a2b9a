#include "Pipeline.h"

#include "Version.h"

#include "llvm/Analysis/LoopPass.h"
#include "llvm/PassRegistry.h"
#include "llvm/Transforms/Utils.h"
#if PASSTRAIL_RUNTIME_LIBRARY_OPTIONS
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#endif

using namespace llvm;

namespace passtrail {

/// What one watcher tells the observer.
struct Duties {
  explicit Duties(CodegenObserver &Observer) : Observer(Observer) {}

  void perform(Function *F) const {
    if (HasRun)
      Observer.hasRun(*HasRun, F);
    if (PrinterIsNext && F)
      Observer.willPrint(*F);
    if (Expected)
      Observer.expect(*Expected, F);
  }

  CodegenObserver &Observer;
  std::optional<unsigned> HasRun, Expected;
  bool PrinterIsNext = false;
  /// A pass that the manager is to run before this watcher.
  const char *Required = nullptr;
};

namespace {
/// Keeps the passes that a target adds, in their order.
struct PassList final : legacy::PassManagerBase {
  void add(Pass *Next) override { Passes.push_back(Next); }
  std::vector<Pass *> Passes;
};

template <typename Kind> struct WatchingPass : Kind, Duties {
  explicit WatchingPass(CodegenObserver &Observer) : Kind(ID), Duties(Observer) {}
  StringRef getPassName() const override { return "Passtrail's probe"; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    if (Required)
      Usage.addRequiredID(Required);
    Usage.setPreservesAll();
  }
  static inline char ID = 0;
};

struct ModuleWatcher final : WatchingPass<ModulePass> {
  using WatchingPass::WatchingPass;
  bool runOnModule(Module &) override {
    perform(nullptr);
    return false;
  }
};

struct FunctionWatcher final : WatchingPass<FunctionPass> {
  using WatchingPass::WatchingPass;
  bool runOnFunction(Function &F) override {
    perform(&F);
    return false;
  }
};

/// A function pass between two loop passes would split their manager, and so change their order.
struct LoopWatcher final : WatchingPass<LoopPass> {
  using WatchingPass::WatchingPass;
  bool runOnLoop(Loop *L, LPPassManager &) override {
    perform(L->getHeader()->getParent());
    return false;
  }
};
} // namespace

static const PassInfo *infoOf(const void *Identity) {
  return PassRegistry::getPassRegistry()->getPassInfo(Identity);
}

CodegenPipeline::CodegenPipeline(const CodegenTarget &Target, CodegenObserver &Observer,
                                 raw_pwrite_stream &Assembly)
    : Observer(Observer) {
#if PASSTRAIL_ONE_TARGET_MACHINE_CLASS
  TargetMachine *Machine = Target.Machine;
#else
  auto *Machine = static_cast<LLVMTargetMachine *>(Target.Machine);
#endif
#if PASSTRAIL_SCOPED_FILE_TYPE
  CodeGenFileType Text = CodeGenFileType::AssemblyFile;
#else
  CodeGenFileType Text = CGFT_AssemblyFile;
#endif
  Holder = new MachineModuleInfoWrapperPass(Machine);
  Manager.add(new TargetLibraryInfoWrapperPass(*Target.Library));
#if PASSTRAIL_RUNTIME_LIBRARY_OPTIONS
  const TargetOptions &Options = Machine->Options;
  Manager.add(new RuntimeLibraryInfoWrapper(Machine->getTargetTriple(), Options.ExceptionModel,
                                            Options.FloatABIType, Options.EABIVersion,
                                            Options.MCOptions.ABIName, Options.VecLib));
#endif
  PassList Stock;
  if (Machine->addPassesToEmitFile(Stock, Assembly, nullptr, Text, /*DisableVerify=*/true, Holder))
    return;

  // The list ends with the assembly printer, and then the pass that frees each function's code.
  ArrayRef<Pass *> All = Stock.Passes;
  ArrayRef<Pass *> Ending = All.take_back(2);
  for (Pass *Each : All.drop_back(2))
    addWatched(Each);
  announce(list(Ending.front()->getPassID(), Ending.front()->getPassName()), false);
  Last->PrinterIsNext = true;
  for (Pass *Each : Ending)
    Manager.add(Each);
}

void CodegenPipeline::addWatched(Pass *Stock) {
  const PassInfo *Info = infoOf(Stock->getPassID());
  PassKind Kind = Stock->getPassKind();
  // A pass after one on the call graph would end that pass's manager, which orders the functions.
  if (Stock->getAsImmutablePass() || (Info && Info->isAnalysis()) || Kind == PT_CallGraphSCC) {
    if (Kind != PT_Function && !Stock->getAsImmutablePass())
      Last = nullptr;
    Manager.add(Stock);
    return;
  }

  AnalysisUsage Usage;
  Stock->getAnalysisUsage(Usage);
  auto Requires = [&](const char &Identity) { return is_contained(Usage.getRequiredSet(), &Identity); };
  AfterSelection |= Kind == PT_Function && Requires(MachineModuleInfoWrapperPass::ID);
  // The manager would run this unseen, and its changes would be charged to the pass that asked for it.
  if (Requires(LoopSimplifyID) && !AfterLoopPass) {
    auto *Watcher = new FunctionWatcher(Observer);
    Watcher->Required = &LoopSimplifyID;
    Watcher->HasRun = list(&LoopSimplifyID, "Canonicalize natural loops");
    announce(*Watcher->HasRun, false);
    addWatcher(Watcher, *Watcher);
  }

  unsigned Index = list(Stock->getPassID(), Stock->getPassName());
  // A function without loops runs no loop pass, so what follows those is announced by a watcher of its own.
  if (AfterLoopPass && Kind != PT_Loop)
    Last = nullptr;
  announce(Index, Kind == PT_Module);
  Manager.add(Stock);
  auto WatchWith = [&](auto *Watcher) {
    Watcher->HasRun = Index;
    addWatcher(Watcher, *Watcher);
  };
  if (Kind == PT_Module)
    WatchWith(new ModuleWatcher(Observer));
  else if (Kind == PT_Loop)
    WatchWith(new LoopWatcher(Observer));
  else
    WatchWith(new FunctionWatcher(Observer));
}

unsigned CodegenPipeline::list(const void *Identity, StringRef Title) {
  const PassInfo *Info = infoOf(Identity);
  Passes.push_back({Info ? Info->getPassArgument().str() : "", Title.str(), AfterSelection});
  return Passes.size() - 1;
}

void CodegenPipeline::announce(unsigned Pass, bool OnModule) {
  auto AnnounceWith = [&](auto *Watcher) {
    Watcher->Expected = Pass;
    addWatcher(Watcher, *Watcher);
  };
  if (OnModule)
    AnnounceWith(new ModuleWatcher(Observer));
  else if (Last)
    Last->Expected = Pass;
  else
    AnnounceWith(new FunctionWatcher(Observer));
}

void CodegenPipeline::addWatcher(Pass *Watcher, Duties &Its) {
  Last = Watcher->getPassKind() == PT_Module ? nullptr : &Its;
  AfterLoopPass = Watcher->getPassKind() == PT_Loop;
  Manager.add(Watcher);
}

} // namespace passtrail
