// Applies the edits that what-if rules ask for.
#ifndef PASSTRAIL_EDITS_H
#define PASSTRAIL_EDITS_H

#include "Flags.h"
#include "Records.h"
#include "Tables.h"

#include "llvm/IR/IntrinsicInst.h"

namespace passtrail {

/// Queues the functions that it edits, and says whether there were any edits.
inline bool applyEdits(Decoder In, llvm::LLVMContext &Context, Identities &Ids, const Tables &Table) {
  enum EditTag : uint8_t { Attach, SetLoopId, EraseHint, SetFlag, Describe };
  uint32_t Count = In.number();
  if (Count == 0)
    return false;
  llvm::DenseMap<Id, llvm::Instruction *> Instructions = Ids.instructionsById();
  auto Set = [&](Id Target, std::optional<unsigned> Kind, llvm::MDNode *Node) {
    llvm::Instruction *I = Instructions.lookup(Target);
    if (!I || !I->getParent() || !Kind)
      return;
    I->setMetadata(*Kind, Node);
    Ids.queue(Ids.global(I->getFunction()));
  };

  for (; Count > 0; --Count) {
    uint32_t Tag = In.number();
    if (Tag == EraseHint) {
      Id Target = In.number();
      if (auto *Call = llvm::dyn_cast_or_null<llvm::IntrinsicInst>(Instructions.lookup(Target))) {
        Instructions.erase(Target);
        Ids.queue(Ids.global(Call->getFunction()));
        if (!Call->use_empty())
          Call->replaceAllUsesWith(Call->getArgOperand(0));
        Call->eraseFromParent();
      }
      continue;
    }
    if (Tag == SetFlag) {
      llvm::Instruction *I = Instructions.lookup(In.number());
      std::string Word = In.string();
      uint32_t Value = In.number();
      if (I && I->getParent()) {
        setFlag(*I, Word, Value);
        Ids.queue(Ids.global(I->getFunction()));
      }
      continue;
    }
    if (Tag == Describe) {
      if (llvm::Function *F = describeVariable(In, Instructions, Context, Table))
        Ids.queue(Ids.global(F));
      continue;
    }
    if (Tag == Attach) {
      Id Target = In.number();
      std::optional<unsigned> Kind = Table.kindById(In.number());
      Set(Target, Kind, In.number() ? Table.nodeById(In.number()) : nullptr);
      continue;
    }
    std::vector<Id> Branches(In.number());
    for (Id &Branch : Branches)
      Branch = In.number();
    // A loop ID's first operand is itself.
    llvm::SmallVector<llvm::Metadata *, 8> Operands = {nullptr};
    for (uint32_t Left = In.number(); Left > 0; --Left)
      Operands.push_back(Table.nodeById(In.number()));
    llvm::MDNode *Node = Operands.size() > 1 ? llvm::MDNode::getDistinct(Context, Operands) : nullptr;
    if (Node)
      Node->replaceOperandWith(0, Node);
    for (Id Branch : Branches)
      Set(Branch, llvm::LLVMContext::MD_loop, Node);
  }
  return true;
}

} // namespace passtrail

#endif
