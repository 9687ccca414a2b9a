// `independent-blocks`. LLVM's own SCEVExpander is no use here: it hoists what it builds as far out
// as it can, which is what ties blocks together in the first place.
#include "Passes.h"
#include "Recipes.h"

#include "Version.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace passtrail {

namespace {

/// For each loop, a phi that counts its iterations from 0.
using IterationCounts = DenseMap<const Loop *, PHINode *>;

/// Follows one block's recipes. What it builds has no wrap flags but those of the copies.
class Recomputer {
public:
  Recomputer(Recipes &Book, ScalarEvolution &Evolution, IterationCounts &Counts)
      : Book(Book), Evolution(Evolution), Counts(Counts), Builder(Evolution.getContext()) {}

  /// Users must come in their order, since a later one reuses what was built for an earlier one.
  Value *recomputeFor(const Use &Operand) {
    Builder.SetInsertPoint(cast<Instruction>(Operand.getUser()));
    return recompute(Operand.get());
  }

private:
  Value *recompute(Value *V) {
    Recipe Way = Book.of(V);
    if (Way.How == Recipe::AtHand)
      return V;
    if (Value *Done = Values.lookup(V))
      return Done;
    Value *Result = Way.How == Recipe::Copy ? copy(*cast<Instruction>(V)) : expand(Way.Expression);
    if (V->hasName() && isa<Instruction>(Result) && !Result->hasName() && !isa<PHINode, AllocaInst>(Result))
      Result->setName(V->getName() + ".local");
    return Values[V] = Result;
  }

  Value *copy(Instruction &Original) {
    Instruction *Copy = Original.clone();
    for (Use &Operand : Copy->operands())
      Operand.set(recompute(Operand.get()));
    Builder.Insert(Copy);
    Copy->setDebugLoc(Original.getDebugLoc());
    return Copy;
  }

  Value *expand(const SCEV *S) {
    if (Value *Done = Expressions.lookup(S))
      return Done;
    Value *Result = build(S);
    return Expressions[S] = Result;
  }

  Value *build(const SCEV *S) {
    if (const auto *Number = dyn_cast<SCEVConstant>(S))
      return Number->getValue();
    if (const auto *Leaf = dyn_cast<SCEVUnknown>(S))
      return recompute(Leaf->getValue());
    if (const auto *Steps = dyn_cast<SCEVAddRecExpr>(S))
      return expand(Steps->evaluateAtIteration(Evolution.getUnknown(iterationsOf(*Steps)), Evolution));

    Value *Result = expand(S->operands().front());
    if (S->getSCEVType() == PointerToInteger)
      return Builder.CreatePtrToInt(Result, S->getType());
    if (isa<SCEVCastExpr>(S))
      return Builder.CreateIntCast(Result, S->getType(), isa<SCEVSignExtendExpr>(S));
    for (const SCEV *Operand : S->operands().drop_front())
      Result = combine(S->getSCEVType(), Result, expand(Operand));
    return Result;
  }

  Value *combine(SCEVTypes Operation, Value *Left, Value *Right) {
    switch (Operation) {
    case scAddExpr:
      if (Right->getType()->isPointerTy())
        std::swap(Left, Right);
      return Left->getType()->isPointerTy() ? Builder.CreateGEP(Builder.getInt8Ty(), Left, Right)
                                            : Builder.CreateAdd(Right, Left);
    case scMulExpr:
      return Builder.CreateMul(Right, Left);
    case scUDivExpr:
      return Builder.CreateUDiv(Left, Right);
    case scSMaxExpr:
      return Builder.CreateBinaryIntrinsic(Intrinsic::smax, Left, Right);
    case scUMaxExpr:
      return Builder.CreateBinaryIntrinsic(Intrinsic::umax, Left, Right);
    case scSMinExpr:
      return Builder.CreateBinaryIntrinsic(Intrinsic::smin, Left, Right);
    case scUMinExpr:
      return Builder.CreateBinaryIntrinsic(Intrinsic::umin, Left, Right);
    default:
      report_fatal_error("independent-blocks cannot build an expression that it had accepted");
    }
  }

  PHINode *iterationsOf(const SCEVAddRecExpr &Steps) {
    const Loop *L = Steps.getLoop();
    PHINode *Canonical = L->getCanonicalInductionVariable();
    // A narrower counter may wrap before the value that is built on it does.
    if (Canonical && Canonical->getType()->isIntegerTy(64))
      return Canonical;
    PHINode *&Count = Counts[L];
    if (Count)
      return Count;
    BasicBlock *Header = L->getHeader();
    IRBuilder<> InHeader(Header, Header->begin());
    Count = InHeader.CreatePHI(InHeader.getInt64Ty(), 2, "iteration");
    InHeader.SetInsertPoint(Header, Header->getFirstInsertionPt());
    Value *Next = InHeader.CreateAdd(Count, InHeader.getInt64(1), "iteration.next");
    for (BasicBlock *From : predecessors(Header))
      Count->addIncoming(L->contains(From) ? Next : InHeader.getInt64(0), From);
    return Count;
  }

  Recipes &Book;
  ScalarEvolution &Evolution;
  IterationCounts &Counts;
  IRBuilder<> Builder;
  DenseMap<const Value *, Value *> Values;
  DenseMap<const SCEV *, Value *> Expressions;
};

} // namespace

/// Removes the originals that nothing uses any more, and the phis that only carried them round.
static void removeUnusedOriginals(Function &F, SmallVectorImpl<WeakTrackingVH> &Originals) {
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Originals);
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (BasicBlock *Block : post_order(&F))
      Changed |= DeleteDeadPHIs(Block);
  }
}

PreservedAnalyses IndependentBlocksPass::run(Function &F, FunctionAnalysisManager &Analyses) {
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  auto &Loops = Analyses.getResult<LoopAnalysis>(F);

  // Operands are replaced only at the end, so that every block copies originals and not copies.
  SmallVector<std::pair<Use *, Value *>> Replacements;
  IterationCounts Counts;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    Recipes Book(*Block, Evolution, Loops);
    Recomputer Local(Book, Evolution, Counts);
    for (Use *Operand : Book.taken(*Block))
      if (!cast<Instruction>(Operand->getUser())->isEHPad() &&
          Book.of(Operand->get()).How != Recipe::Impossible)
        Replacements.emplace_back(Operand, Local.recomputeFor(*Operand));
  }
  if (Replacements.empty())
    return PreservedAnalyses::all();

  SmallVector<WeakTrackingVH> Originals;
  for (auto [Operand, Local] : Replacements) {
    Originals.emplace_back(Operand->get());
    Operand->set(Local);
  }
  Evolution.forgetAllLoops();
  removeUnusedOriginals(F, Originals);
  PreservedAnalyses Preserved;
  Preserved.preserveSet<CFGAnalyses>();
  return Preserved;
}

} // namespace passtrail
