#include "Loops.h"

#include "llvm/IR/CFG.h"

using namespace llvm;

namespace passtrail {

List Loops::describe(const GlobalRecord &Function, uint64_t Edges, bool AfterLoopPass) {
  analyse(Function, Edges);
  stampBlocks(Function);
  Counts.begin(*cast<llvm::Function>(Function.value()), AfterLoopPass, All.size() >= ManyLoops);

  // Inner loops follow their parent, so going backwards each is complete before it is added to that.
  std::vector<Inputs> Sums(All.size());
  for (size_t Index = All.size(); Index-- > 0;) {
    const Listed &Each = All[Index];
    Inputs &Sum = Sums[Index];
    for (Id Block : Each.Blocks)
      Sum.Own += Stamps[Block];
    Sum.Whole += Sum.Own;
    renewForm(*Each.Known, Each, Sum.Own + Sum.InnerExits);
    renewMarks(*Each.Known, *Each.L, Sum.Whole);
    if (!Each.Parent)
      continue;
    Sums[*Each.Parent].Whole += Sum.Whole;
    for (Id Block : Each.Known->Exiting)
      Sums[*Each.Parent].InnerExits += Stamps[Block];
  }

  List Described;
  for (size_t Index = 0; Index < All.size(); ++Index) {
    const Listed &Each = All[Index];
    const Answers &Known = *Each.Known;
    Encoder &Out = Described.add().number(Each.Header).maybe(Each.Parent);
    Out.raw(Known.Form).raw(Known.Marks).maybe(Known.Guard);
    Counts.write(Out, *Each.L, Each.Known->Count, Sums[Index].Own + Known.ExitingIds);
  }
  Counts.end();
  return Described;
}

void Loops::analyse(const GlobalRecord &Function, uint64_t Edges) {
  if (!renew(AnalysedEdges, Edges))
    return;
  auto &F = *cast<llvm::Function>(Function.value());
  Dominators.recalculate(F);
  Counts.noteFreshDominators(F);
  Info.releaseMemory();
  Info.analyze(Dominators);

  All.clear();
  DenseMap<const Loop *, Id> Indexes;
  for (const Loop *L : Info.getLoopsInPreorder()) {
    const Loop *Parent = L->getParentLoop();
    Indexes[L] = All.size();
    Id Header = Ids.id(L->getHeader());
    std::optional<Id> Outer = Parent ? std::optional(Indexes.lookup(Parent)) : std::nullopt;
    All.push_back({L, Header, Outer, &Remembered[Header], {}});
  }
  for (const BlockRecord *Block : Function.Blocks)
    if (const Loop *L = Info.getLoopFor(cast<BasicBlock>(Block->value())))
      All[Indexes.lookup(L)].Blocks.push_back(Block->Number);
}

void Loops::stampBlocks(const GlobalRecord &Function) {
  Stamps.resize(Ids.blockCount());
  for (const BlockRecord *Block : Function.Blocks)
    Stamps[Block->Number] = Hasher().add(Block->Sent).add(Block->Contents).value();
  for (const BlockRecord *Block : Function.Blocks)
    for (Id Successor : Block->Successors)
      Stamps[Successor] += Hasher().add(Block->Number).add(Successor).value();
}

/// The blocks outside a loop that LLVM looks at for its exits, its preheader and its guard.
static SmallVector<BasicBlock *, 8> neighbours(const Loop &L) {
  SmallVector<BasicBlock *, 8> Found;
  L.getUniqueExitBlocks(Found);
  // The way from the exit to where a guard would lead can cross empty blocks.
  BasicBlock *Next = Found.size() == 1 ? Found.back()->getUniqueSuccessor() : nullptr;
  while (Next && !is_contained(Found, Next)) {
    Found.push_back(Next);
    Next = &Next->front() == &Next->back() ? Next->getUniqueSuccessor() : nullptr;
  }
  for (BasicBlock *Entering : predecessors(L.getHeader()))
    if (!L.contains(Entering))
      Found.push_back(Entering);
  if (BasicBlock *Entering = L.getLoopPredecessor())
    if (BasicBlock *Guarding = Entering->getUniquePredecessor())
      Found.push_back(Guarding);
  return Found;
}

void Loops::renewForm(Answers &Known, const Listed &Each, uint64_t Inside) {
  auto Fingerprint = [&] {
    Hasher Hash;
    Hash.add(Inside);
    for (Id Block : Known.Neighbours)
      Hash.add(Stamps[Block]);
    return Hash.value();
  };
  if (Known.FormInputs == Fingerprint())
    return;
  const Loop &L = *Each.L;
  Known.Neighbours = sortedIds(neighbours(L));
  Known.FormInputs = Fingerprint();

  SmallVector<BasicBlock *, 16> Latches, Exiting, Exits;
  L.getLoopLatches(Latches);
  L.getExitingBlocks(Exiting);
  L.getExitBlocks(Exits);
  Known.Exiting = sortedIds(Exiting);
  Known.ExitingIds = hash_combine_range(Known.Exiting.begin(), Known.Exiting.end());
  Known.Properties = L.getLoopID();

  Encoder Out;
  Blocks Own = Each.Blocks;
  llvm::sort(Own);
  for (const Blocks &Listing : {Own, sortedIds(Latches), Known.Exiting, sortedIds(Exits)}) {
    Out.number(Listing.size());
    for (Id Block : Listing)
      Out.number(Block);
  }
  auto IdOf = [&](const Value *V) { return V ? std::optional(Ids.id(V)) : std::nullopt; };
  Out.maybe(IdOf(L.getLoopPreheader()));
  Out.maybe(Known.Properties ? std::optional(Table.node(Known.Properties)) : std::nullopt);
  Out.number(L.isLoopSimplifyForm()).number(L.isRotatedForm());
  Known.Form = Out.bytes().str();
  Known.Guard = IdOf(L.getLoopGuardBranch());
}

void Loops::renewMarks(Answers &Known, const Loop &L, uint64_t Whole) {
  Hasher Hash;
  Hash.add(Whole).add(Table.hasSeenKind(LLVMContext::MD_mem_parallel_loop_access));
  // A loop ID can be changed in place.
  if (Known.Properties)
    for (const MDOperand &Property : Known.Properties->operands())
      Hash.add(Property.get());
  if (!renew(Known.MarkInputs, Hash.value()))
    return;
  bool Parallel = L.isAnnotatedParallel();
  Known.Marks = Encoder().number(Parallel).list(Parallel ? List() : unmarkedAccesses(L)).bytes().str();
}

/// LLVM lists blocks in the order of use lists, which is not the IR's; ids give a steady one.
Loops::Blocks Loops::sortedIds(ArrayRef<BasicBlock *> Listing) {
  Blocks Numbers;
  for (const BasicBlock *Block : Listing)
    Numbers.push_back(Ids.id(Block));
  llvm::sort(Numbers);
  Numbers.erase(std::unique(Numbers.begin(), Numbers.end()), Numbers.end());
  return Numbers;
}

/// `Loop::isAnnotatedParallel` gives only its verdict; these are the accesses that it would stop at.
List Loops::unmarkedAccesses(const Loop &L) {
  List Unmarked;
  MDNode *Properties = L.getLoopID();
  const MDNode *Groups = findOptionMDForLoopID(Properties, "llvm.loop.parallel_accesses");
  if (!Properties || (!Groups && !Table.hasSeenKind(LLVMContext::MD_mem_parallel_loop_access)))
    return Unmarked;
  auto Holds = [](const MDNode *Holder, const Metadata *Wanted) {
    return Holder && any_of(Holder->operands(), [&](const MDOperand &Each) { return Each.get() == Wanted; });
  };
  for (const BasicBlock *Block : L.blocks()) {
    for (const Instruction &I : *Block) {
      if (!I.mayReadOrWriteMemory() ||
          Holds(I.getMetadata(LLVMContext::MD_mem_parallel_loop_access), Properties))
        continue;
      const MDNode *Own = I.getMetadata(LLVMContext::MD_access_group);
      auto IsParallel = [&](const MDOperand &Group) { return Holds(Groups, Group.get()); };
      if (!Own || !(Holds(Groups, Own) || any_of(Own->operands(), IsParallel)))
        Unmarked.add().number(Ids.id(&I));
    }
  }
  return Unmarked;
}

} // namespace passtrail
