// `passtrail-scalars<N>`. Instructions are known by their place in the function, from 0.
#include "Passes.h"
#include "Recipes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace passtrail {

static constexpr StringLiteral SlotPrefix = "passtrail.slot.";

/// To print one unnamed value LLVM numbers the whole function, so each gets its number as a name.
static void nameSlots(Function &F) {
  unsigned Slot = 0;
  auto Name = [&](Value &V) {
    if (!V.hasName() && !V.getType()->isVoidTy())
      V.setName(SlotPrefix + Twine(Slot++));
  };
  for_each(F.args(), Name);
  for (BasicBlock &Block : F) {
    Name(Block);
    for_each(Block, Name);
  }
}

static std::string scalarText(const SCEV *S) {
  if (S->getExpressionSize() > LargestScalarExpression)
    return "(too long to print)";
  std::string Printed;
  raw_string_ostream(Printed) << *S;
  return join(split(Printed, SlotPrefix), "");
}

/// The values from which the block's loads and stores are computed, as far as the block's edge.
static SmallPtrSet<const Value *, 16> valuesBehindAccesses(const BasicBlock &Block) {
  SmallPtrSet<const Value *, 16> Needed;
  for (const Instruction &I : reverse(Block))
    if (!isa<PHINode>(I) && (isa<LoadInst, StoreInst>(I) || Needed.contains(&I)))
      for (const Value *Operand : I.operands())
        Needed.insert(Operand);
  return Needed;
}

static void writeScalar(json::OStream &Out, Instruction &I, ScalarEvolution &Evolution, const Loop *Around) {
  if (!Evolution.isSCEVable(I.getType()))
    return;
  const SCEV *S = Evolution.getSCEV(&I);
  if (const auto *Leaf = dyn_cast<SCEVUnknown>(S); !Leaf || Leaf->getValue() != &I)
    Out.attribute("expression", scalarText(S));
  if (!Around || Evolution.isLoopInvariant(S, Around))
    return;
  const SCEV *Last = Evolution.getSCEVAtScope(S, Around->getParentLoop());
  if (Evolution.isLoopInvariant(Last, Around))
    Out.attribute("on_exit", scalarText(Last));
}

static void writeScalars(json::OStream &Out, Function &F, FunctionAnalysisManager &Analyses) {
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  auto &Loops = Analyses.getResult<LoopAnalysis>(F);
  auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
  DenseMap<const Value *, unsigned> Places;
  for (const Instruction &I : instructions(F))
    Places.try_emplace(&I, Places.size());

  for (BasicBlock &Block : F) {
    // Scalar evolution calls every value of an unreachable block poison.
    bool IsReachable = Dominators.isReachableFromEntry(&Block);
    Recipes Book(Block, Evolution, Loops);
    auto WriteValues = [&] {
      for (Instruction &I : Block)
        Out.object([&] {
          Out.attribute("counter", Book.isCounter(&I));
          if (IsReachable)
            writeScalar(Out, I, Evolution, Loops.getLoopFor(&Block));
        });
    };
    auto WriteTaken = [&] {
      SmallPtrSet<const Value *, 16> Seen, Needed = valuesBehindAccesses(Block);
      for (const Use *Operand : Book.taken(Block))
        if (Value *V = Operand->get(); Seen.insert(V).second)
          Out.object([&] {
            Out.attribute("place", Places.lookup(V));
            Out.attribute("recomputable", IsReachable && Book.of(V).How != Recipe::Impossible);
            Out.attribute("feeds_access", Needed.contains(V));
          });
    };
    Out.object([&] {
      Out.attributeArray("instructions", WriteValues);
      Out.attributeArray("takes", WriteTaken);
    });
  }
}

PreservedAnalyses ScalarsQueryPass::run(Module &M, ModuleAnalysisManager &Analyses) const {
  auto &OfFunctions = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  json::OStream Out(outs());
  Out.array([&] {
    unsigned Place = 0;
    for (Function &F : M) {
      if (F.isDeclaration() || Place++ != Definition)
        continue;
      nameSlots(F);
      writeScalars(Out, F, OfFunctions);
    }
  });
  return PreservedAnalyses::none();
}

} // namespace passtrail
