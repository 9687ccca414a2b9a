#include "TripCounts.h"

#include "Version.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"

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

static constexpr size_t LongestApproach = 3;
/// See `followsLongRow`.
static constexpr size_t LongestRow = 16;

/// A dominator tree is tied to its function and to the numbers of its blocks, which passes may reassign.
static uint64_t numbering(const Function &F) {
  Hasher Numbers;
  Numbers.add(&F);
#if PASSTRAIL_BLOCK_NUMBERS
  Numbers.add(F.getBlockNumberEpoch()).add(F.getMaxBlockNumber());
#endif
  return Numbers.value();
}

void TripCounts::noteFreshDominators(const Function &F) { DominatorNumbers = numbering(F); }

void TripCounts::begin(Function &F, bool AfterLoopPass, bool HasManyLoops) {
  Subject = &F;
  FollowsLoopPass = AfterLoopPass;
  AmongMany = HasManyLoops;
}

void TripCounts::end() {
  Evolution.reset();
  Assumptions.reset();
  Functions.reset();
}

void TripCounts::write(Encoder &Out, const Loop &L, Answer &Last, uint64_t Own) {
  if (!Options.TripCounts && !Options.Counters) {
    Out.number(CountNotTracked).list(List());
    return;
  }
  if (!AmongMany) {
    Last.Inputs = 0;
    ask(Out, L);
    return;
  }
  if (!FollowsLoopPass || Last.Inputs != inputs(Last, Own) || (Last.IsWithheld && !followsLongRow(L))) {
    findSources(Last, L);
    Last.Inputs = inputs(Last, Own);
    Encoder Fresh;
    Last.IsWithheld = followsLongRow(L);
    if (Last.IsWithheld)
      Fresh.number(CountNotTracked).list(Options.Counters ? plainCounters(L) : List());
    else
      ask(Fresh, L);
    Last.Bytes = Fresh.bytes().str();
  }
  Out.raw(Last.Bytes);
}

void TripCounts::ask(Encoder &Out, const Loop &L) {
  if (!Evolution) {
    if (!Library)
      Library.emplace(Triple(Subject->getParent()->getTargetTriple()));
    if (renew(DominatorNumbers, numbering(*Subject)))
      Shared.Dominators.recalculate(*Subject);
    Evolution.emplace(*Subject, Functions.emplace(*Library, Subject), Assumptions.emplace(*Subject),
                      Shared.Dominators, Shared.Info);
  }
  writeAnswer(Out, L, *Evolution);
}

/// The next block on the way along which scalar evolution looks for a loop's guards.
const BasicBlock *TripCounts::blockBefore(const BasicBlock &Block) const {
  if (const BasicBlock *Only = Block.getSinglePredecessor())
    return Only;
  const Loop *Around = Shared.Info.getLoopFor(&Block);
  return Around ? Around->getLoopPredecessor() : nullptr;
}

/// To scalar evolution the exit test of each earlier loop is a guard, and folding those into one bound takes
/// time that is cubic in their number. The pipeline never meets this, as it rotates loops before it asks.
bool TripCounts::followsLongRow(const Loop &L) const {
  size_t Row = 0;
  for (const BasicBlock *Block = L.getLoopPredecessor(); Block && Row < LongestRow;
       Block = blockBefore(*Block))
    if (const Loop *Earlier = Shared.Info.getLoopFor(Block); Earlier && Earlier->getHeader() == Block)
      Row += !Earlier->contains(&L) && !Earlier->isRotatedForm();
  return Row == LongestRow;
}

/// The counters that show as such without scalar evolution.
List TripCounts::plainCounters(const Loop &L) {
  List Counters;
  for (PHINode &Phi : L.getHeader()->phis()) {
    BinaryOperator *Next = nullptr;
    Value *Start = nullptr;
    Value *Step = nullptr;
    if (!Phi.getType()->isIntegerTy() || !matchSimpleRecurrence(&Phi, Next, Start, Step) ||
        !L.isLoopInvariant(Step))
      continue;
    if (Next->getOpcode() == Instruction::Add ||
        (Next->getOpcode() == Instruction::Sub && Next->getOperand(0) == &Phi))
      Counters.add().number(Ids.id(&Phi));
  }
  return Counters;
}

void TripCounts::findSources(Answer &Last, const Loop &L) {
  SmallVector<const Instruction *, 32> Next;
  SmallVector<BasicBlock *, 8> Exiting;
  L.getExitingBlocks(Exiting);
  for (const BasicBlock *Block : Exiting)
    Next.push_back(Block->getTerminator());
  for (const PHINode &Phi : L.getHeader()->phis())
    Next.push_back(&Phi);
  Last.Approach.clear();
  const BasicBlock *Entering = L.getLoopPredecessor();
  while (Entering && Last.Approach.size() < LongestApproach) {
    Last.Approach.push_back(Ids.id(Entering));
    Next.push_back(Entering->getTerminator());
    Entering = blockBefore(*Entering);
  }

  Last.Sources.clear();
  SmallPtrSet<const Instruction *, 32> Seen;
  while (!Next.empty()) {
    const Instruction *I = Next.pop_back_val();
    if (!Seen.insert(I).second)
      continue;
    Last.Sources.push_back(Ids.id(I));
    if (I->mayReadOrWriteMemory())
      continue;
    for (const Value *Operand : I->operand_values())
      if (const auto *Source = dyn_cast<Instruction>(Operand))
        Next.push_back(Source);
  }
}

uint64_t TripCounts::inputs(const Answer &Last, uint64_t Own) const {
  Hasher Inputs;
  Inputs.add(Own);
  for (Id Block : Last.Approach)
    Inputs.add(Shared.Stamps[Block]);
  for (Id Source : Last.Sources)
    Inputs.add(Ids.instruction(Source) ? Ids.instruction(Source)->Sent : 0);
  return Inputs.value();
}

void TripCounts::writeAnswer(Encoder &Out, const Loop &L, ScalarEvolution &Asked) {
  if (!Options.TripCounts) {
    Out.number(CountNotTracked);
  } else if (const SCEV *Count = Asked.getBackedgeTakenCount(&L); isa<SCEVCouldNotCompute>(Count)) {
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
    if (!Options.Counters || !Phi.getType()->isIntegerTy())
      continue;
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(Asked.getSCEV(&Phi));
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
void TripCounts::appendExpression(std::string &Text, const SCEV *S) {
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
