#include "Codegen.h"

#include "llvm/MC/MCContext.h"
#include <sys/resource.h>

using namespace llvm;

namespace passtrail {

namespace {
enum CodegenTag : uint8_t { UnavailableNews, StartNews, ExpectNews, RanNews, AssemblyNews };

/// While it lives no file can be opened, so `.incbin` and `.include` in inline assembly find none.
class NoNewFiles {
public:
  NoNewFiles() {
    rlimit None = {};
    if (getrlimit(RLIMIT_NOFILE, &Former) == 0)
      None.rlim_max = Former.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &None) != 0)
      report_fatal_error("the probe cannot keep inline assembly from reading files", false);
  }
  NoNewFiles(const NoNewFiles &) = delete;
  NoNewFiles &operator=(const NoNewFiles &) = delete;
  ~NoNewFiles() { setrlimit(RLIMIT_NOFILE, &Former); }

private:
  rlimit Former = {};
};
} // namespace

/// A label before each instruction shows which lines the printer wrote for it. The labels are cut out again.
static constexpr StringLiteral MarkPrefix = "passtrail_mark_";

void CodegenWatcher::run(const CodegenTarget &Target) {
  SmallString<0> Assembly;
  {
    raw_svector_ostream OS(Assembly);
    std::optional<CodegenPipeline> Passes;
    if (Target.Machine)
      Pipeline = &Passes.emplace(Target, *this, OS);
    if (!Pipeline || !Pipeline->isWhole()) {
      StringRef Fault = Pipeline ? "this target writes no assembly" : StringRef(Target.Fault);
      Report.Pipe.send(Report.NewMessage().number(UnavailableNews).string(asUtf8(Fault)));
      return;
    }
    Encoder Start = Report.NewMessage();
    Start.number(StartNews).string(asUtf8(Target.Machine->getTargetTriple().str()));
    Start.string(asUtf8(Target.Machine->getTargetCPU()))
        .number(static_cast<int>(Target.Machine->getOptLevel()));
    Start.number(Pipeline->Passes.size());
    for (const CodegenPass &Each : Pipeline->Passes)
      Start.string(Each.Name).string(Each.Title).number(Each.OnMachineCode);
    Report.Pipe.send(Start);
    Report.Pipe.flush();
    NoNewFiles Guard;
    Pipeline->run(M);
  }
  // The printer has written its last bytes only once it is destroyed.
  Pipeline = nullptr;
  sendAssembly(Assembly);
}

void CodegenWatcher::writeRun(Encoder &Out, unsigned Pass, const Function *F) {
  Out.number(Pass).maybe(F ? std::optional(Shared.Ids.id(F)) : std::nullopt);
}

void CodegenWatcher::expect(unsigned Pass, Function *F) {
  Encoder Message = Report.NewMessage();
  writeRun(Message.number(ExpectNews), Pass, F);
  Report.Pipe.send(Message);
  // If this pass crashes, the reader must already know of it.
  Report.Pipe.flush();
}

void CodegenWatcher::hasRun(unsigned Pass, Function *F) {
  Differ &Diff = Report.Diff;
  bool OnMachineCode = Pipeline->Passes[Pass].OnMachineCode;
  // A machine pass leaves the IR alone, but for the rare one that adds a function.
  bool LooksAtIR = !F || !OnMachineCode || !Diff.Ids.Queue.empty();
  if (F && LooksAtIR)
    Diff.Ids.queue(Diff.Ids.global(F));
  bool ChangedIR = LooksAtIR && Diff.look(F ? Depth::Check : Depth::Everything);
  List Changes;
  if (OnMachineCode && F)
    diffMachineCode(*F, Changes);
  else if (OnMachineCode)
    for (Function &Each : M)
      diffMachineCode(Each, Changes);

  Encoder Message = Report.NewMessage();
  writeRun(Message.number(RanNews), Pass, F);
  if (Message.some(ChangedIR || !Changes.empty() || !Report.Remarks.empty()))
    Report.WriteFacts(Message);
  else if (LooksAtIR)
    Diff.endStep();
  Report.Pipe.send(Message.list(Changes));
  Report.AfterStep(ChangedIR);
}

void CodegenWatcher::diffMachineCode(Function &F, List &Changes) {
  MachineFunction *MF = Pipeline->machineCode().getMachineFunction(F);
  if (!MF)
    return;
  std::unique_ptr<MachineCode> &Known = Code[&F];
  if (!Known)
    Known = std::make_unique<MachineCode>(Shared);
  if (Encoder Change; Known->diff(*MF, Change))
    Changes.add().raw(Change.bytes());
}

void CodegenWatcher::willPrint(Function &F) {
  MachineFunction *MF = Pipeline->machineCode().getMachineFunction(F);
  std::unique_ptr<MachineCode> Known = std::move(Code[&F]);
  if (!MF || !Known)
    return;
  for (MachineBasicBlock &Block : *MF) {
    for (MachineInstr &MI : Block) {
      if (MI.isMetaInstruction() || MI.getPreInstrSymbol())
        continue;
      MI.setPreInstrSymbol(*MF, MF->getContext().getOrCreateSymbol(MarkPrefix + Twine(Marks.size())));
      Marks.emplace_back(Shared.Ids.id(&F), Known->id(MI));
    }
  }
}

void CodegenWatcher::sendAssembly(StringRef Marked) {
  std::string Text;
  List Starts;
  for (uint32_t Line = 0; !Marked.empty();) {
    StringRef Whole = Marked.take_front(std::min(Marked.find('\n'), Marked.size() - 1) + 1);
    Marked = Marked.drop_front(Whole.size());
    StringRef Rest = Whole;
    size_t Number = 0;
    if (Rest.consume_front(MarkPrefix) && !Rest.consumeInteger(10, Number) && Number < Marks.size() &&
        Rest.consume_front(":")) {
      Starts.add().number(Line).number(Marks[Number].first).number(Marks[Number].second);
      // A comment that was waiting for the instruction has gone to the label's line.
      if (Rest.trim().empty())
        continue;
      Whole = Rest;
    }
    Text += Whole;
    ++Line;
  }
  Report.Pipe.send(Report.NewMessage().number(AssemblyNews).string(asUtf8(Text)).list(Starts));
}

} // namespace passtrail
