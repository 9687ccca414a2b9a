#include "Loops.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace passtrail {

namespace {
enum TripCountTag : uint8_t { CountNotTracked, CountUnknown, CountKnown };

/// Visits each distinct subexpression once.
struct MinMaxCounter {
  uint32_t Found = 0;
  bool follow(const SCEV *S) {
    if (isa<SCEVMinMaxExpr>(S) || isa<SCEVSequentialMinMaxExpr>(S))
      Found += cast<SCEVNAryExpr>(S)->getNumOperands() - 1;
    return true;
  }
  static bool isDone() { return false; }
};
} // namespace

/// An expression shares its parts, so its text can be exponentially longer than it is.
static constexpr size_t LongestExpression = 2000;

/// From this many loops on, asking about each after each pass on each would cost far more than all of LLVM.
static constexpr size_t ManyLoops = 32;

List Loops::describe(Function &F, uint64_t Edges, bool AfterLoopPass) {
  bool NeedsEvolution = Options.TripCounts || Options.Counters;
  bool IsStale = renew(AnalysedEdges, Edges);
  // A dominator tree is also tied to block numbers, which passes may reassign.
  if (IsStale || NeedsEvolution)
    Dominators.recalculate(F);
  if (IsStale) {
    Info.releaseMemory();
    Info.analyze(Dominators);
  }
  SmallVector<Loop *, 4> All = Info.getLoopsInPreorder();

  std::optional<TargetLibraryInfo> Functions;
  std::optional<AssumptionCache> Assumptions;
  std::optional<ScalarEvolution> Evolution;
  if (NeedsEvolution && !Info.empty()) {
    if (!Library)
      Library.emplace(Triple(F.getParent()->getTargetTriple()));
    Evolution.emplace(F, Functions.emplace(*Library, &F), Assumptions.emplace(F), Dominators, Info);
  }

  List Described;
  DenseMap<const Loop *, Id> Indexes;
  for (const Loop *L : All) {
    Indexes.try_emplace(L, Indexes.size());
    Encoder &Out = Described.add().number(Ids.id(L->getHeader()));
    Out.maybe(L->getParentLoop() ? std::optional(Indexes.lookup(L->getParentLoop())) : std::nullopt);
    writeLoop(Out, *L);
    if (!Evolution || All.size() < ManyLoops) {
      writeEvolution(Out, *L, Evolution ? &*Evolution : nullptr);
      continue;
    }
    auto &[Inputs, Bytes] = Evolutions[Ids.id(L->getHeader())];
    if (renew(Inputs, inputsOfEvolution(*L)) || !AfterLoopPass) {
      Encoder Fresh;
      writeEvolution(Fresh, *L, &*Evolution);
      Bytes = Fresh.bytes().str();
    }
    Out.raw(Bytes);
  }
  return Described;
}

/// The loop's own blocks, the branches that lead into it, and all that their tests and its phis are computed
/// from.
uint64_t Loops::inputsOfEvolution(const Loop &L) {
  Hasher Inputs;
  SmallVector<const Instruction *, 32> Next;
  for (const BasicBlock *Block : L.blocks()) {
    if (Info.getLoopFor(Block) == &L)
      Inputs.add(static_cast<BlockRecord &>(Ids.get(Block)).Contents);
    if (L.isLoopExiting(Block))
      Next.push_back(Block->getTerminator());
  }
  for (const PHINode &Phi : L.getHeader()->phis())
    Next.push_back(&Phi);
  const BasicBlock *Entering = L.getLoopPredecessor();
  for (int Steps = 0; Entering && Steps < 3; ++Steps, Entering = Entering->getUniquePredecessor())
    Next.push_back(Entering->getTerminator());

  SmallPtrSet<const Instruction *, 32> Seen;
  while (!Next.empty()) {
    const Instruction *I = Next.pop_back_val();
    if (!Seen.insert(I).second)
      continue;
    Inputs.add(Ids.get(I).Sent);
    if (I->mayReadOrWriteMemory())
      continue;
    for (const Value *Operand : I->operand_values())
      if (const auto *Source = dyn_cast<Instruction>(Operand))
        Next.push_back(Source);
  }
  return Inputs.value();
}

void Loops::writeLoop(Encoder &Out, const Loop &L) {
  SmallVector<BasicBlock *, 16> Own, Latches, Exiting, Exits;
  copy_if(L.blocks(), std::back_inserter(Own),
          [&](BasicBlock *Block) { return Info.getLoopFor(Block) == &L; });
  L.getLoopLatches(Latches);
  L.getExitingBlocks(Exiting);
  L.getExitBlocks(Exits);
  for (auto *Blocks : {&Own, &Latches, &Exiting, &Exits})
    writeBlocks(Out, *Blocks);

  auto IdOf = [&](const Value *V) { return V ? std::optional(Ids.id(V)) : std::nullopt; };
  const MDNode *Properties = L.getLoopID();
  bool Parallel = L.isAnnotatedParallel();
  Out.maybe(IdOf(L.getLoopPreheader()))
      .maybe(Properties ? std::optional(Table.node(Properties)) : std::nullopt);
  Out.number(L.isLoopSimplifyForm()).number(L.isRotatedForm()).number(Parallel);
  Out.list(Parallel ? List() : unmarkedAccesses(L)).maybe(IdOf(L.getLoopGuardBranch()));
}

/// LLVM lists blocks in the order of use lists, which is not the IR's; ids give a steady one.
void Loops::writeBlocks(Encoder &Out, ArrayRef<BasicBlock *> Blocks) {
  SmallVector<Id, 16> Numbers;
  for (const BasicBlock *Block : Blocks)
    Numbers.push_back(Ids.id(Block));
  llvm::sort(Numbers);
  Numbers.erase(std::unique(Numbers.begin(), Numbers.end()), Numbers.end());
  Out.number(Numbers.size());
  for (Id Number : Numbers)
    Out.number(Number);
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

void Loops::writeEvolution(Encoder &Out, const Loop &L, ScalarEvolution *Evolution) {
  if (!Evolution || !Options.TripCounts) {
    Out.number(CountNotTracked);
  } else if (const SCEV *Count = Evolution->getBackedgeTakenCount(&L); isa<SCEVCouldNotCompute>(Count)) {
    Out.number(CountUnknown);
  } else {
    std::string Text;
    appendExpression(Text, Count);
    MinMaxCounter Terms;
    visitAll(Count, Terms);
    Out.number(CountKnown).string(Text).number(Terms.Found);
  }

  List Counters;
  for (PHINode &Phi : L.getHeader()->phis()) {
    if (!Evolution || !Options.Counters || !Phi.getType()->isIntegerTy())
      continue;
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(Evolution->getSCEV(&Phi));
    if (Steps && Steps->getLoop() == &L && Steps->isAffine())
      Counters.add().number(Ids.id(&Phi));
  }
  Out.list(Counters);
}

static const char *operatorOf(const SCEV *S) {
  switch (S->getSCEVType()) {
  case scAddExpr:
    return " + ";
  case scMulExpr:
    return " * ";
  case scUDivExpr:
    return " /u ";
  case scSMaxExpr:
    return " smax ";
  case scUMaxExpr:
    return " umax ";
  case scSMinExpr:
    return " smin ";
  case scUMinExpr:
    return " umin ";
  case scSequentialUMinExpr:
    return " umin_seq ";
  case scAddRecExpr:
    return ",+,";
  case scTruncate:
    return "trunc ";
  case scZeroExtend:
    return "zext ";
  case scSignExtend:
    return "sext ";
  default:
    return "ptrtoint ";
  }
}

/// In LLVM's notation, less the wrap flags, and with holes where LLVM would look up a value's number.
void Loops::appendExpression(std::string &Text, const SCEV *S) {
  if (Text.size() > LongestExpression) {
    Text += "...";
  } else if (const auto *Leaf = dyn_cast<SCEVUnknown>(S)) {
    Text += Table.valueText(Leaf->getValue());
  } else if (S->operands().empty()) {
    raw_string_ostream(Text) << *S;
  } else if (const auto *Cast = dyn_cast<SCEVCastExpr>(S)) {
    Text += std::string("(") + operatorOf(S) + Table.Print.type(Cast->getOperand()->getType()) + " ";
    appendExpression(Text, Cast->getOperand());
    Text += " to " + Table.Print.type(S->getType()) + ")";
  } else {
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(S);
    const char *Before = Steps ? "{" : "(";
    for (const SCEV *Operand : S->operands()) {
      Text += std::exchange(Before, operatorOf(S));
      appendExpression(Text, Operand);
    }
    Text += Steps ? "}<" + Table.valueText(Steps->getLoop()->getHeader()) + ">" : ")";
  }
}

} // namespace passtrail
