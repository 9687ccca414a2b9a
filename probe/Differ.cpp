#include "Differ.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

namespace passtrail {

/// Call-graph passes empty a dead function at once and erase it much later. Until then it is not valid IR.
static bool isHusk(const GlobalValue &G) {
  return isa<Function>(G) && G.isDeclaration() && !G.hasValidDeclarationLinkage();
}

Differ::Differ(Module &M, LoopOptions Options)
    : Ids(M.getContext()), Prints(Ids), Table(M, Ids, Prints), M(M), LoopFacts(Ids, Table, Options) {}

bool Differ::look(bool Everything) {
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
      lookAt(Global, Everything);
    if (Ids.OrderInDoubt)
      walkGlobals();
  }
  for (GlobalRecord *Global : Ids.Queue) {
    Global->Queued = false;
    auto *G = cast_or_null<GlobalValue>(Global->value());
    if ((G && !isHusk(*G)) || std::exchange(Global->Gone, true))
      continue;
    Global->Layout = {};
    if (Global->Sent)
      Deltas.emplace_back(Global->Number, Encoder()).second.number(true).raw(StringRef("\0\0\0\0\0\0", 6));
  }
  Ids.Queue.clear();
  return !Deltas.empty() || NewOrder || Preamble || NamedMetadata || !RevisedNodes.empty();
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
  for (StringRef Assembly = M.getModuleInlineAsm(); !Assembly.empty(); Assembly = Assembly.split('\n').second)
    Text += "module asm \"" + escaped(Assembly.split('\n').first) + "\"\n";
  if (renew(SentPreamble, Hasher().text(Text).value()))
    Preamble = Text;

  Text.clear();
  for (const NamedMDNode &Named : M.named_metadata()) {
    Text += "!" + printedKind(Named.getName()) + " = !{";
    const char *Before = "";
    for (const MDNode *Operand : Named.operands())
      Text += std::exchange(Before, ", ") + hole('m', Table.node(Operand));
    Text += "}\n";
  }
  if (renew(SentNamedMetadata, Hasher().text(Text).value()))
    NamedMetadata = Text;
  Table.reviseNodes(RevisedNodes);
}

void Differ::lookAt(GlobalRecord &Global, bool Everything) {
  Encoder Header;
  bool NewHeader = headerChanged(Global, Everything, Header);
  auto *F = dyn_cast<Function>(Global.value());
  bool MayDiffer = F && (std::exchange(Global.BodyTouched, false) || !bodyIsAsItWas(Global, *F));
  if (!NewHeader && !MayDiffer)
    return;
  BodyDelta Delta;
  if (MayDiffer)
    diffBody(Global, *F, Delta);
  if (!NewHeader && Delta.empty())
    return;
  Encoder &Out = Deltas.emplace_back(Global.Number, Encoder()).second;
  Out.number(false).number(NewHeader).raw(NewHeader ? Header.bytes() : "");
  Out.list(Delta.Instructions).list(Delta.Removed).list(Delta.Blocks);
  Out.maybeList(Delta.NewOrder, Delta.Order).maybeList(Delta.NewLoops, Delta.Loops);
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

/// The path that most steps take: one walk, and no look-up of a record.
bool Differ::bodyIsAsItWas(GlobalRecord &Global, Function &F) {
  auto Next = Global.Layout.begin(), End = Global.Layout.end();
  for (BasicBlock &Block : F) {
    if (Next == End || (*Next)->value() != &Block ||
        (*Next)->Fingerprint != Hasher().text(Block.getName()).value())
      return false;
    ++Next;
    for (Instruction &I : Block) {
      MDNode *Tag = nullptr;
      if (Next == End || (*Next)->value() != &I || (*Next)->Fingerprint != Prints.instruction(I, Tag))
        return false;
      if (Tag != (*Next)->Tag)
        Ids.retag(**Next, Tag);
      ++Next;
    }
  }
  return Next == End;
}

void Differ::renewLayout(GlobalRecord &Global, Function &F, BodyDelta &Delta) {
  std::vector<Record *> Old = std::exchange(Global.Layout, {});
  std::vector<Record *> &Layout = Global.Layout;
  Layout.reserve(Old.size());
  size_t Guess = 0;
  auto Place = [&](Value &V) {
    Record &Known = Guess < Old.size() && Old[Guess]->value() == &V ? *Old[Guess] : Ids.get(&V);
    if (Known.Owner == &Global) {
      Guess = Known.Index + 1;
    } else {
      if (Known.Owner)
        Ids.queue(*Known.Owner);
      Known.Owner = &Global;
      Known.Fingerprint = Known.Sent = 0;
    }
    Known.Index = Layout.size();
    Layout.push_back(&Known);
  };
  for (BasicBlock &Block : F) {
    Place(Block);
    for_each(Block, Place);
  }
  for (Record *Known : Old) {
    if (Known->Owner == &Global && Known->Index < Layout.size() && Layout[Known->Index] == Known)
      continue;
    if (Known->What == Record::Kind::Instruction)
      Delta.Removed.add().number(Known->Number);
    if (Known->Owner == &Global)
      Known->Owner = nullptr;
  }
}

void Differ::diffBody(GlobalRecord &Global, Function &F, BodyDelta &Delta) {
  renewLayout(Global, F, Delta);
  Hasher Blocks, Edges;
  bool GoesBack = false;
  Encoder Out;
  List Instructions;
  for (auto Next = Global.Layout.begin(); Next != Global.Layout.end();) {
    Record &Known = **Next++;
    auto &Block = *cast<BasicBlock>(Known.value());
    Instructions.clear();
    for (; Next != Global.Layout.end() && (*Next)->What == Record::Kind::Instruction; ++Next) {
      Instructions.add().number((*Next)->Number);
      diffInstruction(**Next, Delta);
    }
    Out.clear();
    Out.number(Known.Number).string(printedName(Block.getName())).list(Instructions);
    const Instruction *Last = Block.getTerminator();
    unsigned Count = Last ? Last->getNumSuccessors() : 0;
    Out.number(Count);
    Edges.add(Known.Number).add(Count);
    for (unsigned Index = 0; Index < Count; ++Index) {
      const Record &Successor = Ids.get(Last->getSuccessor(Index));
      Out.number(Successor.Number);
      Edges.add(Successor.Number);
      GoesBack |= Successor.Index <= Known.Index;
    }
    Known.Fingerprint = Hasher().text(Block.getName()).value();
    if (renew(Known.Sent, Hasher().text(Out.bytes()).value()))
      Delta.Blocks.add().raw(Out.bytes());
    Blocks.add(Known.Number);
    Delta.Order.add().number(Known.Number);
  }
  Delta.NewOrder = renew(Global.SentOrder, Blocks.value());

  bool NewEdges = renew(Global.SentEdges, Edges.value());
  if (Delta.empty() || !(Global.HasLoops || (NewEdges && GoesBack)))
    return;
  if (GoesBack)
    Delta.Loops = LoopFacts.describe(F, Edges.value());
  Global.HasLoops = !Delta.Loops.empty();
  Delta.NewLoops = renew(Global.SentLoops, Hasher().text(Encoder().list(Delta.Loops).bytes()).value());
}

void Differ::diffInstruction(Record &Known, BodyDelta &Delta) {
  const auto &I = *cast<Instruction>(Known.value());
  MDNode *Tag = nullptr;
  bool MayDiffer = renew(Known.Fingerprint, Prints.instruction(I, Tag));
  if (!Tag || Tag != Known.Tag)
    if (std::optional<Id> Origin = Ids.retag(Known, Tag))
      Origins.add().number(Known.Number).number(*Origin);
  if (!MayDiffer)
    return;
  Encoder Out;
  Table.writeInstruction(Out, I, Known.Number);
  if (renew(Known.Sent, Hasher().text(Out.bytes()).value()))
    Delta.Instructions.add().raw(Out.bytes());

  // Function passes raise the alignment of the variables that they use, and give attributes to library
  // functions.
  if (!I.mayReadOrWriteMemory() && !isa<CallBase>(I))
    return;
  for (const Value *Operand : I.operand_values())
    if (const auto *G = dyn_cast<GlobalObject>(getUnderlyingObject(Operand)))
      if (isa<GlobalVariable>(G) || G->isDeclaration())
        Ids.queue(Ids.global(G));
}

void Differ::writeFacts(Encoder &Out, const List &Remarks) {
  Encoder Replaced;
  writeReplacements(Replaced);
  Table.flush(Out);
  auto WriteText = [&](const std::optional<std::string> &Text) {
    Text ? Out.number(1).string(*Text) : Out.number(0);
  };
  WriteText(Preamble);
  Out.list(Table.Print.NewTypes);
  Table.Print.NewTypes.clear();
  WriteText(NamedMetadata);
  Out.maybeList(NewOrder, Order).list(RevisedNodes);

  llvm::sort(Deltas, less_first());
  Out.number(Deltas.size());
  for (const auto &[Number, Delta] : Deltas)
    Out.number(Number).raw(Delta.bytes());
  Out.list(Origins).raw(Replaced.bytes()).list(Remarks);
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

void Differ::endStep() {
  Ids.endStep();
  Deltas.clear();
  Origins.clear();
  RevisedNodes.clear();
  NewOrder = false;
  Preamble = NamedMetadata = std::nullopt;
}

} // namespace passtrail
