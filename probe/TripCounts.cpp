#include "TripCounts.h"

#include "PlainLoops.h"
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
/// Through phis, a test is computed from most of its function. Only the nearest instructions are watched.
static constexpr size_t MostSources = 48;
/// See `followsLongRow`.
static constexpr size_t LongestRow = 16;

void TripCounts::begin(Function &F, LoopAnalyses Current, bool AfterLoopPass, bool HasManyLoops) {
  // To find a function's assumes, LLVM reads all of it. The list heeds deletions by itself.
  if (Subject != &F || !AfterLoopPass || !Current.AreOfPass)
    Assumptions.reset();
  Subject = &F;
  Shared = Current;
  FollowsLoopPass = AfterLoopPass;
  AmongMany = HasManyLoops;
  RowGoesOn = false;
}

void TripCounts::end() {
  Evolution.reset();
  if (!Shared.AreOfPass)
    Assumptions.reset();
  Functions.reset();
}

void TripCounts::write(Encoder &Out, const Loop &L, Answer &Last, uint64_t Own) {
  if (!Options.TripCounts && !Options.Counters) {
    Out.number(CountNotTracked).list(List());
    return;
  }
  bool IsStale = !FollowsLoopPass || Last.Inputs != inputs(Last, Own);
  // A row that was cut shows in the loops just after the cut, one by one.
  IsStale = IsStale || (Last.IsWithheld && !RowGoesOn && !followsLongRow(L));
  RowGoesOn = Last.IsWithheld && !IsStale;
  if (IsStale) {
    Encoder Fresh;
    Last.Approach.clear();
    Last.Sources.clear();
    Last.IsWithheld = AmongMany && followsLongRow(L);
    if (Last.IsWithheld) {
      Fresh.number(CountNotTracked).list(Options.Counters ? plainCounters(L) : List());
    } else {
      findSources(Last, L);
      ask(Fresh, L);
    }
    Last.Inputs = inputs(Last, Own);
    Last.Bytes = Fresh.bytes().str();
  }
  Out.raw(Last.Bytes);
}

ScalarEvolution &TripCounts::evolution() {
  if (!Evolution) {
    if (!Library)
      Library.emplace(Triple(Subject->getParent()->getTargetTriple()));
    if (!Assumptions)
      Assumptions.emplace(*Subject);
    Evolution.emplace(*Subject, Functions.emplace(*Library, Subject), *Assumptions, *Shared.Dominators,
                      *Shared.Info);
  }
  return *Evolution;
}

/// The next block on the way along which scalar evolution looks for a loop's guards.
const BasicBlock *TripCounts::blockBefore(const BasicBlock &Block) const {
  if (const BasicBlock *Only = Block.getSinglePredecessor())
    return Only;
  const Loop *Around = Shared.Info->getLoopFor(&Block);
  return Around ? Around->getLoopPredecessor() : nullptr;
}

/// To scalar evolution the exit test of each earlier loop is a guard. It tries them all for each loop, and
/// before rotation it folds them into one bound, in time that is cubic in their number.
bool TripCounts::followsLongRow(const Loop &L) const {
  size_t Row = 0;
  for (const BasicBlock *Block = L.getLoopPredecessor(); Block && Row < LongestRow;
       Block = blockBefore(*Block))
    if (const Loop *Earlier = Shared.Info->getLoopFor(Block); Earlier && Earlier->getHeader() == Block)
      Row += !Earlier->contains(&L);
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
  const BasicBlock *Entering = L.getLoopPredecessor();
  while (Entering && Last.Approach.size() < LongestApproach) {
    Last.Approach.push_back(Ids.id(Entering));
    Next.push_back(Entering->getTerminator());
    Entering = blockBefore(*Entering);
  }

  size_t Roots = Next.size();
  SmallPtrSet<const Instruction *, 32> Seen;
  for (size_t At = 0; At < Next.size() && Last.Sources.size() < Roots + MostSources; ++At) {
    const Instruction *I = Next[At];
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
    Inputs.add(Stamps[Block]);
  for (Id Source : Last.Sources)
    Inputs.add(Ids.instruction(Source) ? Ids.instruction(Source)->Sent : 0);
  return Inputs.value();
}

/// Null if it is unknown.
const SCEV *TripCounts::backedgeTakenCount(const Loop &L) {
  if (plainlyHasNoCount(L, *Shared.Dominators))
    return nullptr;
  const SCEV *Count = evolution().getBackedgeTakenCount(&L);
  return isa<SCEVCouldNotCompute>(Count) ? nullptr : Count;
}

void TripCounts::ask(Encoder &Out, const Loop &L) {
  if (!Options.TripCounts) {
    Out.number(CountNotTracked);
  } else if (const SCEV *Count = backedgeTakenCount(L); !Count) {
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
    std::optional<bool> Counts = plainlyCounts(L, Phi);
    if (!Counts) {
      const auto *Steps = dyn_cast<SCEVAddRecExpr>(evolution().getSCEV(&Phi));
      Counts = Steps && Steps->getLoop() == &L && Steps->isAffine();
    }
    if (*Counts)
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
