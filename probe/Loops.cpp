#include "Loops.h"

#include "Version.h"

#include "llvm/IR/CFG.h"

using namespace llvm;

namespace passtrail {

/// A dominator tree is tied to its function and to the numbers of its blocks, which passes may reassign.
static uint64_t numbering(const Function &F) {
  Hasher Numbers;
  Numbers.add(&F);
#if PASSTRAIL_BLOCK_NUMBERS
  Numbers.add(F.getBlockNumberEpoch()).add(F.getMaxBlockNumber());
#endif
  return Numbers.value();
}

std::optional<LoopsDelta> Loops::describe(GlobalRecord &Function, uint64_t Edges, bool AfterLoopPass,
                                          LoopAnalyses Given) {
  Encoder Out;
  std::vector<size_t> Bounds = {0};
  if (auto &F = *cast<llvm::Function>(Function.value()); !F.empty()) {
    LoopAnalyses Current = analyse(Function, Edges, Given);
    stampBlocks(Function);
    Counts.begin(F, Current, AfterLoopPass, All.size() >= ManyLoops);
    Bounds = writeLoops(Out);
    Counts.end();
  }
  auto BytesOf = [&](size_t Index) { return Out.bytes().slice(Bounds[Index], Bounds[Index + 1]); };
  std::vector<uint64_t> Now(Bounds.size() - 1);
  for (size_t Index = 0; Index < Now.size(); ++Index)
    Now[Index] = Hasher().text(BytesOf(Index)).value();
  if (Now == Function.SentLoops)
    return std::nullopt;

  const std::vector<uint64_t> &Sent = Function.SentLoops;
  LoopsDelta Delta;
  Delta.Front = std::mismatch(Now.begin(), Now.end(), Sent.begin(), Sent.end()).first - Now.begin();
  Delta.Back =
      std::mismatch(Now.rbegin(), Now.rend() - Delta.Front, Sent.rbegin(), Sent.rend() - Delta.Front).first -
      Now.rbegin();
  for (size_t Index = Delta.Front; Index < Now.size() - Delta.Back; ++Index)
    Delta.Between.add().raw(BytesOf(Index));
  Function.SentLoops = std::move(Now);
  return Delta;
}

/// Gives where each loop begins, and where the last ends.
std::vector<size_t> Loops::writeLoops(Encoder &Out) {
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

  std::vector<size_t> Bounds = {0};
  for (size_t Index = 0; Index < All.size(); ++Index) {
    const Listed &Each = All[Index];
    const Answers &Known = *Each.Known;
    Out.number(Each.Header).maybe(Each.Parent).raw(Known.Form).raw(Known.Marks).maybe(Known.Guard);
    Counts.write(Out, *Each.L, Each.Known->Count, Sums[Index].Own + Known.ExitingIds);
    Bounds.push_back(Out.bytes().size());
  }
  return Bounds;
}

LoopAnalyses Loops::analyse(const GlobalRecord &Function, uint64_t Edges, LoopAnalyses Given) {
  if (Given.Info) {
    AnalysedEdges = 0;
    listLoops(Function, *Given.Info);
    return Given;
  }
  auto &F = *cast<llvm::Function>(Function.value());
  bool NewEdges = renew(AnalysedEdges, Edges);
  bool NewNumbers = renew(DominatorNumbers, numbering(F));
  if (NewEdges || (NewNumbers && NeedsDominators))
    Dominators.recalculate(F);
  if (NewEdges) {
    Info.releaseMemory();
    Info.analyze(Dominators);
    listLoops(Function, Info);
  }
  return {&Dominators, &Info};
}

void Loops::listLoops(const GlobalRecord &Function, const LoopInfo &From) {
  All.clear();
  DenseMap<const Loop *, Id> Indexes;
  for (const Loop *L : From.getLoopsInPreorder()) {
    const Loop *Parent = L->getParentLoop();
    Indexes[L] = All.size();
    Id Header = Ids.id(L->getHeader());
    std::optional<Id> Outer = Parent ? std::optional(Indexes.lookup(Parent)) : std::nullopt;
    All.push_back({L, Header, Outer, &Remembered[Header], {}});
  }
  for (const BlockRecord *Block : Function.Blocks)
    if (const Loop *L = From.getLoopFor(cast<BasicBlock>(Block->value())))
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
