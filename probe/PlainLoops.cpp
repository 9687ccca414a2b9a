#include "PlainLoops.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/GlobalVariable.h"

using namespace llvm;

namespace passtrail {

static constexpr unsigned DeepestOperand = 4;

/// A phi of unlike values, which scalar evolution can neither see through nor take for an even step.
static bool joinsUnlikeValues(const Loop &L, const PHINode &Phi) {
  // It takes a choice between invariants for their minimum or maximum, which can be a step.
  if (L.hasLoopInvariantOperands(&Phi))
    return false;
  auto KindOf = [](const Value *V) { return V->getValueID(); };
  return any_of(Phi.incoming_values(), [&](const Value *Way) {
    return Way != &Phi && !isa<UndefValue>(Way) && KindOf(Way) != KindOf(Phi.getIncomingValue(0));
  });
}

/// Whether the value is computed from one for which `IsErratic` holds, within the loop.
static bool restsOn(const Loop &L, const Value *V, function_ref<bool(const Instruction &)> IsErratic,
                    unsigned Depth = DeepestOperand) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || !L.contains(I))
    return false;
  if (IsErratic(*I))
    return true;
  // A difference can cancel the erratic part, and a condition can be decided by its other half.
  bool PassesItOn =
      isa<CastInst>(I) || isa<CmpInst>(I) ||
      (isa<BinaryOperator>(I) && I->getOpcode() != Instruction::Sub && !I->getType()->isIntegerTy(1));
  return PassesItOn && Depth > 0 && any_of(I->operand_values(), [&](const Value *Each) {
           return restsOn(L, Each, IsErratic, Depth - 1);
         });
}

/// Scalar evolution runs a loop over a constant table to count its trips, by an index or by a pointer.
static bool mayPointIntoTable(const Loop &L, const Value *Address) {
  auto IsTable = [](const Value *Object) {
    const auto *Variable = dyn_cast<GlobalVariable>(Object);
    return isa<SelectInst>(Object) || (Variable && Variable->isConstant());
  };
  const Value *Object = getUnderlyingObject(Address);
  const auto *Walker = dyn_cast<PHINode>(Object);
  if (!Walker || Walker->getParent() != L.getHeader())
    return IsTable(Object);
  return any_of(Walker->incoming_values(),
                [&](const Value *Way) { return IsTable(getUnderlyingObject(Way)); });
}

bool plainlyHasNoCount(const Loop &L, const DominatorTree &Dominators) {
  const BasicBlock *Latch = L.getLoopLatch();
  if (!Latch)
    return true;
  auto LoadsUnknownValue = [&](const Instruction &I) {
    const auto *Load = dyn_cast<LoadInst>(&I);
    return Load && !mayPointIntoTable(L, Load->getPointerOperand());
  };
  SmallVector<BasicBlock *, 8> Exiting;
  L.getExitingBlocks(Exiting);
  return any_of(Exiting, [&](const BasicBlock *Block) {
    const Value *Test = Block->getTerminator()->getOperand(0);
    // An exit that is never taken does not count.
    if (isa<Constant>(Test))
      return false;
    return !Dominators.dominates(Block, Latch) || restsOn(L, Test, LoadsUnknownValue);
  });
}

std::optional<bool> plainlyCounts(const Loop &L, const PHINode &Phi) {
  const BasicBlock *Latch = L.getLoopLatch();
  if (!Latch || Phi.getNumIncomingValues() != 2)
    return std::nullopt;
  const Value *Next = Phi.getIncomingValueForBlock(Latch);
  if (const auto *Sum = dyn_cast<BinaryOperator>(Next); Sum && Sum->getOpcode() == Instruction::Add)
    if (const auto *Step = dyn_cast<ConstantInt>(Sum->getOperand(1)); Step && Sum->getOperand(0) == &Phi)
      return !Step->isZero();
  auto IsErratic = [&](const Instruction &I) {
    const auto *Join = dyn_cast<PHINode>(&I);
    return isa<LoadInst>(I) || (Join && Join->getParent() != L.getHeader() && joinsUnlikeValues(L, *Join));
  };
  return restsOn(L, Next, IsErratic) ? std::optional(false) : std::nullopt;
}

} // namespace passtrail
