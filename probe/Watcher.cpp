#include "Watcher.h"

#include "Edits.h"
#include "PassNames.h"
#include "Remarks.h"
#include "codegen/Codegen.h"

#include "Version.h"

#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace passtrail {

namespace {
enum MessageTag : uint8_t {
  InputMessage,
  BeginMessage,
  EndMessage,
  SkippedMessage,
  EditedMessage,
  LinkMessage,
  CodegenMessage
};
enum UnitTag : uint8_t { ModuleUnit, SccUnit, FunctionUnit, LoopUnit };
} // namespace

static bool isManager(StringRef Class) {
  return Class.contains("PassManager") || Class.contains("PassAdaptor");
}

/// LLVM offers to skip some of these just before their first pass, which would turn off all that they hold.
static bool holdsPasses(StringRef Class) {
  return isManager(Class) || Class.contains("RepeatedPass") || Class == "ModuleInlinerWrapperPass";
}

/// These run an analysis, forget one, or emit remarks. They have no code that writes to the IR.
static bool onlyReads(StringRef Class) {
  StringRef Name = Class.split('<').first;
  return Name == "RequireAnalysisPass" || Name == "InvalidateAnalysisPass" || Name == "VerifierPass" ||
         Name == "AnnotationRemarksPass" || Name == "WarnMissedTransformationsPass";
}

static bool showsMetadata(StringRef Class) { return Class.contains("Print") || Class.contains("Bitcode"); }

/// Older LLVMs note which class has which name only when they are to print the pipeline.
static void learnPassNames([[maybe_unused]] PassInstrumentationCallbacks &Names) {
#if PASSTRAIL_BUILDER_WITHOUT_CONTEXT
  auto *Prints = static_cast<cl::opt<bool> *>(cl::getRegisteredOptions().lookup("print-pipeline-passes"));
  bool Was = Prints && Prints->getValue();
  if (Prints)
    Prints->setValue(true);
  PassBuilder Teacher(nullptr, PipelineTuningOptions(), std::nullopt, &Names);
  if (Prints)
    Prints->setValue(Was);
#endif
}

Watcher::Watcher(PassBuilder &Builder, Decoder Config)
    : Builder(Builder), Link(Builder), Pipeline(Config.string()) {
  Options.TripCounts = Config.number();
  Options.Counters = Config.number();
  KeepsBacktraces = Config.number();
  AwaitsEdits = Config.number();
  for (uint32_t Left = Config.number(); Left > 0; --Left)
    StepsToSkip.insert(std::min<Id>(Config.number(), INT32_MAX));
  if (Config.number())
    LinkPipeline = Config.string();
  if (Config.number()) {
    bool InClang = Config.number();
    Generator = {InClang, Config.number()};
  }

  Builder.registerAnalysisRegistrationCallback([this](FunctionAnalysisManager &Manager) {
    if (!FunctionAnalyses)
      FunctionAnalyses = &Manager;
  });
  PassInstrumentationCallbacks &Hooks = *Builder.getPassInstrumentationCallbacks();
  if (Hooks.getPassNameForClassName("VerifierPass").empty())
    learnPassNames(OwnNames);
  Hooks.registerShouldRunOptionalPassCallback([this](StringRef Class, const IRUnit &) {
    return !StepsToSkip.count(LastStep + 1) || holdsPasses(Class);
  });
  Hooks.registerBeforeSkippedPassCallback(
      [this](StringRef Class, const IRUnit &IR) { before(Class, IR, true); });
  Hooks.registerBeforeNonSkippedPassCallback(
      [this](StringRef Class, const IRUnit &IR) { before(Class, IR, false); });
  Hooks.registerAfterPassCallback(
      [this](StringRef, const IRUnit &IR, const PreservedAnalyses &Kept) { after(&IR, Kept); });
  Hooks.registerAfterPassInvalidatedCallback(
      [this](StringRef, const PreservedAnalyses &Kept) { after(nullptr, Kept); });
}

void Watcher::start(const IRUnit &IR) {
  M = const_cast<Module *>(unitOf<Module>(IR));
  if (!M)
    report_fatal_error("the probe needs a pipeline that starts on a module");
  Diff = std::make_unique<Differ>(*M, Options);
  Diff->Ids.KeepsBacktraces = KeepsBacktraces;
  TypedNames = namesAsTyped(Builder, Pipeline);
  LLVMContext &Context = M->getContext();
  HostWantsRemarks = Context.getLLVMRemarkStreamer() || Context.getDiagHandlerPtr()->isAnyRemarkEnabled();
  Context.setDiagnosticHandler(
      std::make_unique<RemarkCollector>(Context.getDiagnosticHandler(), Diff->Ids, Remarks));
  Diff->look(Depth::Everything);
  sendFacts(Encoder().number(InputMessage).string(expanded(Pipeline)));
  if (AwaitsEdits)
    awaitEdits();
}

void Watcher::before(StringRef Class, const IRUnit &IR, bool Skipped) {
  if (!Diff)
    start(IR);
  if (std::exchange(TagsRemoved, false))
    Diff->look(Depth::Everything);
  if (!Running.empty())
    Running.back().RunsPasses = true;

  Frame Scope;
  addFunctions(Scope, IR);
  Scope.RunsPasses = isManager(Class);
  if (const auto *L = unitOf<Loop>(IR); L && !Scope.RunsPasses && !Skipped) {
    Scope.IsOnLoop = true;
    CheckedInPart |= Diff->Code.beginLoopPass(*L, analysesOf(*L));
  }
  Scope.OnlyReads = onlyReads(Class);
  if (!Scope.RunsPasses && unitOf<LazyCallGraph::SCC>(IR))
    for (const GlobalRecord *Caller : Scope.Functions)
      Diff->addProfiledCallees(*Caller, Scope.ProfiledCallees);
  if (RemarksMarkVectorLoops && !HostWantsRemarks && Class == "LoopVectorizePass")
    if (const auto *F = unitOf<Function>(IR); F && !hasRemarkMarks(*F))
      Scope.ToUnmark = const_cast<Function *>(F);
  Scope.RunsLoopPasses = Class == "FunctionToLoopPassAdaptor";
  Scope.IsOutput = Running.empty() && Class == "PrintModulePass";
  // rustc adds this pass after all others, and then prints the module by itself.
  Scope.PrecedesOutput = Running.empty() && Class == "NameAnonGlobalPass";
  if (!Scope.IsOutput) {
    Encoder Message;
    Message.number(Skipped ? SkippedMessage : BeginMessage).string(Class).string(passName(Class));
    writeUnit(Message, IR, Scope);
    Pipe.send(Message);
  }
  if (Skipped) {
    ++LastStep;
    return;
  }
  if (showsMetadata(Class))
    removeTags(Scope);
  // If this pass crashes, the reader must already know of it.
  if (!Scope.RunsPasses)
    Pipe.flush();
  Running.push_back(std::move(Scope));
}

void Watcher::after(const IRUnit *IR, const PreservedAnalyses &Kept) {
  Frame Scope = std::move(Running.back());
  Running.pop_back();
  if (Scope.ToUnmark)
    removeRemarkMarks(*Scope.ToUnmark);
  if (Scope.IsOutput) {
    TagsRemoved = true;
    if (std::string Next = std::exchange(LinkPipeline, ""); !Next.empty()) {
      Pipe.send(Encoder().number(LinkMessage).string(expanded(Next)));
      Link.run(*M, Next);
      removeTags(Scope);
    }
    if (std::optional<CodegenOptions> Wanted = std::exchange(Generator, std::nullopt))
      generateCode(*Wanted);
    return;
  }

  // Of the managers, only a module's change the IR themselves: they erase dead functions. The end of a
  // function's loop passes is checked too, for what the checks near each loop did not cover.
  bool OnModule = Scope.Functions.empty();
  bool Looks = (OnModule || !Scope.RunsPasses) && !Scope.OnlyReads;
  if (Scope.RunsLoopPasses)
    Looks = std::exchange(CheckedInPart, false) || !Diff->Ids.Queue.empty();
  if (Looks && IR && Scope.IsOnLoop && Kept.areAllPreserved())
    Looks = !Diff->Code.loopIsAsItWas();
  if (Looks && IR && unitOf<LazyCallGraph::SCC>(*IR))
    addFunctions(Scope, *IR);
  if (Looks)
    for (GlobalRecord *Function : Scope.Functions)
      Diff->Ids.queue(*Function);
  Diff->queueChangedProfiles(Scope.ProfiledCallees);
  Depth InFunctions = Kept.areAllPreserved() || Scope.RunsPasses ? Depth::Check : Depth::Queued;
  bool Changed = Looks && Diff->look(OnModule ? Depth::Everything : InFunctions);
  Diff->Code.endLoopPass();
  bool IsStep = Changed || !Scope.RunsPasses;
  LastStep += IsStep;

  Encoder Message;
  bool HasFacts = Changed || (IsStep && !Remarks.empty());
  Message.number(EndMessage).number(IsStep).number(HasFacts);
  if (HasFacts) {
    sendFacts(Message);
  } else {
    Pipe.send(Message);
    if (Looks)
      Diff->endStep();
  }
  if (Changed && AwaitsEdits)
    awaitEdits();
  if (Scope.PrecedesOutput) {
    removeTags(Scope);
    TagsRemoved = true;
  }
  if (Running.empty())
    Pipe.flush();
}

/// Reading what is cached changes nothing for later passes.
LoopAnalyses Watcher::analysesOf(const Loop &L) const {
  Function &F = *L.getHeader()->getParent();
  auto *Info = FunctionAnalyses ? FunctionAnalyses->getCachedResult<LoopAnalysis>(F) : nullptr;
  auto *Dominators = Info ? FunctionAnalyses->getCachedResult<DominatorTreeAnalysis>(F) : nullptr;
  return Dominators && Info->getLoopFor(L.getHeader()) == &L ? LoopAnalyses{Dominators, Info, true}
                                                             : LoopAnalyses();
}

void Watcher::generateCode(CodegenOptions Wanted) {
  ModuleAnalysisManager &Analyses = Link.analyses();
  CodegenTarget Target =
      Wanted.InClang ? targetOfClang(Builder, Analyses, *M) : targetOfLlc(*M, Wanted.Level);
  // They would not hear of what the code generator changes.
  Analyses.invalidate(*M, PreservedAnalyses::none());
  Analyses.clear();
  // This puts the tags back. A new data layout is all that it can find, and that goes with the first step.
  Diff->look(Depth::Everything);
  auto NewMessage = [] { return Encoder().number(CodegenMessage); };
  auto WriteFacts = [&](Encoder &Message) { writeFacts(Message); };
  auto AfterStep = [&](bool ChangedIR) {
    ++LastStep;
    if (ChangedIR && AwaitsEdits)
      awaitEdits();
  };
  CodegenWatcher(*M, {*Diff, Pipe, Remarks, NewMessage, WriteFacts, AfterStep}).run(Target);
  Pipe.flush();
}

void Watcher::awaitEdits() {
  Pipe.flush();
  if (!applyEdits(Channel::receive(), M->getContext(), Diff->Ids, Diff->Table))
    return;
  Diff->look(Depth::Queued);
  ++LastStep;
  sendFacts(Encoder().number(EditedMessage));
}

/// The next look at a function puts its tags back.
void Watcher::removeTags(const Frame &Scope) {
  auto Strip = [&](Function &F) {
    for (Instruction &I : instructions(F))
      I.setMetadata(Diff->Ids.TagKind, nullptr);
  };
  if (Scope.Functions.empty())
    for_each(*M, Strip);
  for (const GlobalRecord *Each : Scope.Functions)
    Strip(*cast<Function>(Each->value()));
}

void Watcher::addFunctions(Frame &Scope, const IRUnit &IR) {
  if (const auto *F = unitOf<Function>(IR))
    Scope.Functions.push_back(&Diff->Ids.global(F));
  else if (const auto *L = unitOf<Loop>(IR))
    Scope.Functions.push_back(&Diff->Ids.global(L->getHeader()->getParent()));
  else if (const auto *Cycle = unitOf<LazyCallGraph::SCC>(IR))
    for (const LazyCallGraph::Node &Member : *Cycle)
      Scope.Functions.push_back(&Diff->Ids.global(&Member.getFunction()));
}

void Watcher::writeUnit(Encoder &Out, const IRUnit &IR, const Frame &Scope) {
  if (Scope.Functions.empty())
    Out.number(ModuleUnit);
  else if (const auto *L = unitOf<Loop>(IR))
    Out.number(LoopUnit).number(Scope.Functions.front()->Number).number(Diff->Ids.id(L->getHeader()));
  else
    Out.number(unitOf<Function>(IR) ? FunctionUnit : SccUnit).number(Scope.Functions.front()->Number);
}

void Watcher::sendFacts(Encoder &Message) {
  writeFacts(Message);
  Pipe.send(Message);
}

void Watcher::writeFacts(Encoder &Message) {
  Diff->writeFacts(Message, Remarks);
  Remarks.clear();
  Diff->endStep();
}

StringRef Watcher::passName(StringRef Class) {
  // LLVM knows a class by one name only, though `pgo-instr-gen` and `ctx-instr-gen` are the same class.
  if (auto Typed = TypedNames.find(Class); Typed != TypedNames.end() && !Typed->second.empty())
    return Typed->second;
  // In some versions the look-up adds an entry whose key must outlive it, as a pass's name does.
  StringRef Name = Builder.getPassInstrumentationCallbacks()->getPassNameForClassName(Class);
  return Name.empty() ? OwnNames.getPassNameForClassName(Class) : Name;
}

/// Callbacks do not give a pass's parameters, so the pipeline is built once more, to be printed.
std::string Watcher::expanded(StringRef Typed) {
  ModulePassManager Passes;
  if (Error Failed = Builder.parsePassPipeline(Passes, Typed)) {
    consumeError(std::move(Failed));
    return "";
  }
  std::string Text;
  raw_string_ostream OS(Text);
  Passes.printPipeline(OS,
                       [&](StringRef Class) { return passName(Class).empty() ? Class : passName(Class); });
  return asUtf8(Text);
}

} // namespace passtrail
