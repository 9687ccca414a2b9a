#include "Recipes.h"

#include "Version.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace passtrail {

static constexpr unsigned DeepestRecipe = 200;

SmallVector<Use *> Recipes::taken(BasicBlock &Users) const {
  SmallVector<Use *> Taken;
  for (Instruction &User : Users) {
    if (isa<PHINode>(User))
      continue;
    for (Use &Operand : User.operands()) {
      auto *Source = dyn_cast<Instruction>(Operand.get());
      if (Source && (Source->getParent() != &Block || isa<PHINode>(Source)) && !isAtHand(Source))
        Taken.push_back(&Operand);
    }
  }
  return Taken;
}

Recipe Recipes::of(Value *V, unsigned Depth) {
  if (isAtHand(V))
    return {Recipe::AtHand};
  // The entry says `Impossible` while its operands are looked at, which ends any cycle.
  auto [Entry, IsNew] = Known.try_emplace(V);
  if (!IsNew || Depth > DeepestRecipe)
    return Entry->second;

  if (canCopy(*cast<Instruction>(V), Depth))
    return Known[V] = {Recipe::Copy};
  if (!Evolution.isSCEVable(V->getType()))
    return {};
  // Seen from outside its loop, a value is the one that it had when the loop ended.
  const SCEV *S = Evolution.getSCEVAtScope(V, Loops.getLoopFor(&Block));
  if (S->getExpressionSize() > LargestScalarExpression || !canExpand(S, Depth))
    return {};
  return Known[V] = {Recipe::Expand, S};
}

bool Recipes::isCounter(Value *V) const {
  auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi || !Phi->getType()->isIntegerTy())
    return false;
  const auto *Steps = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Phi));
  return Steps && Steps->isAffine() && Steps->getLoop()->getHeader() == Phi->getParent();
}

bool Recipes::isAtHand(Value *V) const {
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return true;
  if (auto *Slot = dyn_cast<AllocaInst>(I))
    return Slot->isStaticAlloca();
  return isCounter(I) && Loops.getLoopFor(I->getParent())->contains(&Block);
}

/// The original has run before the block does, so even a division is safe to repeat. A copy must only
/// be sure to give the same value, which `freeze` and anything that reads `undef` are not.
bool Recipes::canCopy(Instruction &I, unsigned Depth) {
  bool IsPure = isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, GetElementPtrInst, SelectInst,
                    MinMaxIntrinsic, ExtractElementInst, InsertElementInst, ShuffleVectorInst>(I);
  return IsPure && all_of(I.operands(), [&](Value *Operand) {
           bool IsUndef = isa<UndefValue>(Operand) && !isa<PoisonValue>(Operand);
           return !IsUndef && of(Operand, Depth + 1).How != Recipe::Impossible;
         });
}

bool Recipes::canExpand(const SCEV *S, unsigned Depth) {
  switch (S->getSCEVType()) {
  case scConstant:
    return true;
  case scUnknown: {
    Value *Leaf = cast<SCEVUnknown>(S)->getValue();
    return !isa<UndefValue>(Leaf) && of(Leaf, Depth + 1).How != Recipe::Impossible;
  }
  case scAddRecExpr: {
    // It is built on a 64-bit count of iterations, which is stepped in the loop's header.
    const Loop *L = cast<SCEVAddRecExpr>(S)->getLoop();
    if (!L->contains(&Block) || Evolution.getTypeSizeInBits(S->getType()) > 64 ||
        isa<CatchSwitchInst>(L->getHeader()->getTerminator()))
      return false;
    break;
  }
  case scUDivExpr: {
    const SCEV *Divisor = cast<SCEVUDivExpr>(S)->getRHS();
    if (!isa<SCEVConstant>(Divisor) || Divisor->isZero())
      return false;
    break;
  }
  case scSMaxExpr:
  case scUMaxExpr:
  case scSMinExpr:
  case scUMinExpr:
    if (S->getType()->isPointerTy())
      return false;
    break;
  case scAddExpr:
  case scMulExpr:
  case scTruncate:
  case scZeroExtend:
  case scSignExtend:
  case PointerToInteger:
    break;
  default:
    return false;
  }
  return all_of(S->operands(), [&](const SCEV *Operand) { return canExpand(Operand, Depth + 1); });
}

} // namespace passtrail
