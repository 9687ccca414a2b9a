#include "Differ.h"

#include "Version.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

namespace passtrail {

/// Call-graph passes empty a dead function at once and erase it much later. Until then it is not valid IR.
static bool isHusk(const GlobalValue &G) {
  return isa<Function>(G) && G.isDeclaration() && !G.hasValidDeclarationLinkage();
}

Differ::Differ(Module &M, LoopOptions Options)
    : Ids(M.getContext()), Prints(Ids), Table(M, Ids, Prints), Code(Ids, Prints, Table, Options), M(M) {}

bool Differ::look(Depth How) {
  bool Everything = How == Depth::Everything;
  if (!Everything)
    findAppendedGlobals();
  if (Everything || Ids.OrderInDoubt)
    walkGlobals();
  if (Everything) {
    for (GlobalValue &G : M.global_values())
      Ids.queue(Ids.global(&G));
    lookAtModule();
  }

  // Looking at one global can queue others. The dead go last, since a new function may inherit one's id.
  for (size_t Next = 0; Next < Ids.Queue.size();) {
    GlobalRecord &Global = *Ids.Queue[Next++];
    if (auto *G = cast_or_null<GlobalValue>(Global.value()); G && !isHusk(*G) && !Global.Gone)
      lookAt(Global, How);
    if (Ids.OrderInDoubt)
      walkGlobals();
  }
  for (GlobalRecord *Global : Ids.Queue) {
    Global->Queued = false;
    auto *G = cast_or_null<GlobalValue>(Global->value());
    if ((G && !isHusk(*G)) || std::exchange(Global->Gone, true))
      continue;
    for (BlockRecord *Block : std::exchange(Global->Blocks, {}))
      for (Record *Member : Block->Members)
        if (Member->Owner == Global) {
          Member->Owner = nullptr;
          Member->Home = nullptr;
        }
    if (Global->Sent)
      Deltas.emplace_back(Global->Number, Encoder()).second.number(true).raw(StringRef("\0\0\0\0\0\0", 6));
  }
  Ids.Queue.clear();
  if (std::exchange(Ids.NodesInDoubt, false) || Everything)
    Table.reviseNodes(RevisedNodes);
  return !Deltas.empty() || NewOrder || !Preamble.bytes().empty() || !NamedMetadata.bytes().empty() ||
         !RevisedNodes.empty();
}

/// Passes nearly always add a global at the end of its list, and the count of names shows when not.
void Differ::findAppendedGlobals() {
  bool InDoubt = Ids.OrderInDoubt;
  auto Scan = [&](auto Globals) {
    auto First = Globals.end();
    while (First != Globals.begin() && !Ids.find(&*std::prev(First)))
      --First;
    for (; First != Globals.end(); ++First) {
      uint32_t Expected = Ids.NextRank;
      InDoubt |= Ids.global(&*First).Rank != Expected;
    }
  };
  Scan(M.globals());
  Scan(M.functions());
  Ids.OrderInDoubt = InDoubt || M.getValueSymbolTable().size() != Ids.NamedGlobals;
}

void Differ::walkGlobals() {
  std::vector<GlobalRecord *> All;
  auto Walk = [&](auto Globals) {
    const GlobalRecord *Previous = nullptr;
    for (GlobalValue &G : Globals) {
      GlobalRecord &Global = Ids.global(&G);
      Ids.noteName(Global, G.hasName());
      if (isHusk(G))
        continue;
      NewOrder |= Previous && Previous->Rank > Global.Rank;
      Previous = All.emplace_back(&Global);
    }
  };
  // Functions come first, so that an heir takes over its record before the function that it replaces.
  for (Function &F : M)
    if (!F.empty() && Ids.find(&F.front()))
      Ids.global(&F);
  Walk(M.globals());
  Walk(M.aliases());
  Walk(M.ifuncs());
  Walk(M.functions());
  Ids.OrderInDoubt = false;
  if (!NewOrder)
    return;
  Order.clear();
  for (GlobalRecord *Global : All) {
    Global->Rank = Ids.NextRank++;
    Order.add().number(Global->Number);
  }
}

void Differ::lookAtModule() {
  std::string Text;
  auto AddLine = [&](StringRef Key, StringRef Value) {
    if (!Value.empty())
      Text += (Key + " \"" + escaped(Value) + "\"\n").str();
  };
  AddLine("source_filename =", M.getSourceFileName());
  AddLine("target datalayout =", M.getDataLayoutStr());
  AddLine("target triple =", Triple(M.getTargetTriple()).str());
  std::string Whole = moduleAssembly(M);
  for (StringRef Assembly = Whole; !Assembly.empty(); Assembly = Assembly.split('\n').second)
    Text += "module asm \"" + escaped(Assembly.split('\n').first) + "\"\n";
  if (renew(SentPreamble, Hasher().text(Text).value()))
    Preamble.string(Text);

  Text.clear();
  for (const NamedMDNode &Named : M.named_metadata()) {
    Text += "!" + printedKind(Named.getName()) + " = !{";
    const char *Before = "";
    for (const MDNode *Operand : Named.operands())
      Text += std::exchange(Before, ", ") + hole('m', Table.node(Operand));
    Text += "}\n";
  }
  if (renew(SentNamedMetadata, Hasher().text(Text).value()))
    NamedMetadata.string(Text);

  if (Table.Print.forgetRenamedTypes()) {
    Table.forgetTexts();
    Ids.suspectAll();
  }
}

void Differ::lookAt(GlobalRecord &Global, Depth How) {
  Encoder Header;
  bool NewHeader = headerChanged(Global, How == Depth::Everything, Header);
  auto *F = dyn_cast<Function>(Global.value());
  bool MayDiffer = F && (How != Depth::Check || !Code.isAsItWas(Global, *F));
  if (!NewHeader && !MayDiffer)
    return;
  BodyDelta Delta;
  if (MayDiffer)
    Code.diff(Global, *F, Delta);
  if (!NewHeader && Delta.empty())
    return;
  Encoder &Out = Deltas.emplace_back(Global.Number, Encoder()).second;
  Out.number(false).number(NewHeader).raw(NewHeader ? Header.bytes() : "");
  Out.list(Delta.Instructions).list(Delta.Removed).list(Delta.Blocks);
  Out.maybeList(Delta.NewOrder, Delta.Order);
  if (Out.some(Delta.Loops.has_value())) {
    Out.list(Delta.Loops->Between);
    KeptLoops.add().number(Global.Number).number(Delta.Loops->Front).number(Delta.Loops->Back);
  }
}

bool Differ::headerChanged(GlobalRecord &Global, bool WithInitializer, Encoder &Header) {
  const auto &G = *cast<GlobalValue>(Global.value());
  bool MayDiffer = renew(Global.Fingerprint, Prints.header(G));
  if (const auto *Variable = dyn_cast<GlobalVariable>(&G); Variable && Variable->hasInitializer())
    if (MayDiffer || WithInitializer)
      MayDiffer |= renew(Global.InitializerFingerprint, Prints.constant(Variable->getInitializer()));
  if (!MayDiffer)
    return false;
  Ids.noteName(Global, G.hasName());
  Table.writeHeader(Header, G);
  return renew(Global.Sent, Hasher().text(Header.bytes()).value());
}

void Differ::writeFacts(Encoder &Out, const List &Remarks) {
  Encoder Replaced;
  writeReplacements(Replaced);
  Table.flush(Out);
  auto WriteText = [&](const Encoder &Text) { Out.number(!Text.bytes().empty()).raw(Text.bytes()); };
  WriteText(Preamble);
  Out.list(Table.Print.NewTypes);
  Table.Print.NewTypes.clear();
  WriteText(NamedMetadata);
  Out.maybeList(NewOrder, Order).list(RevisedNodes);

  llvm::sort(Deltas, less_first());
  Out.number(Deltas.size());
  for (const auto &[Number, Delta] : Deltas)
    Out.number(Number).raw(Delta.bytes());
  Out.list(KeptLoops).list(Code.Origins).raw(Replaced.bytes()).list(Remarks);
  Ids.Stacks.flush(Out);
}

void Differ::writeReplacements(Encoder &Out) {
  List Instructions, Blocks;
  for (const Replacement &Each : Ids.Replacements) {
    const Value *New = Each.New;
    const Record *Known = New ? Ids.find(New) : nullptr;
    if (!New || ((isa<Instruction>(New) || isa<BasicBlock>(New)) && !(Known && Known->Owner)))
      continue;
    if (Each.What == Record::Kind::Instruction)
      Table.writeOperand(Instructions.add().number(Each.Old), New);
    else if (Known)
      Blocks.add().number(Each.Old).number(Known->Number);
  }
  Out.list(Instructions).list(Blocks);
}

void Differ::addProfiledCallees(const GlobalRecord &Caller, std::vector<GlobalRecord *> &Callees) {
  const auto *F = dyn_cast_or_null<Function>(Caller.value());
  if (!F || !F->hasProfileData())
    return;
  for (const Instruction &I : instructions(*F))
    if (const auto *Call = dyn_cast<CallBase>(&I))
      if (const Function *Callee = Call->getCalledFunction(); Callee && Callee->hasProfileData())
        Callees.push_back(&Ids.global(Callee));
}

void Differ::queueChangedProfiles(std::vector<GlobalRecord *> &Callees) {
  DenseSet<const GlobalRecord *> Seen;
  while (!Callees.empty()) {
    GlobalRecord &Callee = *Callees.back();
    Callees.pop_back();
    const auto *F = dyn_cast_or_null<Function>(Callee.value());
    if (!F || !Seen.insert(&Callee).second || Callee.Fingerprint == Prints.header(*F))
      continue;
    Callee.BodyTouched = true;
    Ids.queue(Callee);
    addProfiledCallees(Callee, Callees);
  }
}

void Differ::endStep() {
  Ids.endStep();
  Deltas.clear();
  KeptLoops.clear();
  Code.Origins.clear();
  RevisedNodes.clear();
  NewOrder = false;
  Preamble.clear();
  NamedMetadata.clear();
}

} // namespace passtrail
