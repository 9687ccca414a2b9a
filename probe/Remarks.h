// Collects optimization remarks, and hands every other diagnostic to the handler that was there.
#ifndef PASSTRAIL_REMARKS_H
#define PASSTRAIL_REMARKS_H

#include "Identities.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/CodeGen/MachineBasicBlock.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"

namespace passtrail {

/// See `RemarksMarkVectorLoops`.
constexpr llvm::StringRef RemarkMarks[] = {"llvm.loop.vectorize.body", "llvm.loop.vectorize.epilogue"};

/// The block's loop ID, if that holds such a mark.
inline llvm::MDNode *idWithRemarkMark(const llvm::BasicBlock &Block) {
  llvm::MDNode *LoopId = Block.back().getMetadata(llvm::LLVMContext::MD_loop);
  if (!LoopId || LoopId->getNumOperands() == 0 || LoopId->getOperand(0) != LoopId)
    return nullptr;
  auto IsHeld = [&](llvm::StringRef Key) { return llvm::findOptionMDForLoopID(LoopId, Key) != nullptr; };
  return llvm::any_of(RemarkMarks, IsHeld) ? LoopId : nullptr;
}

inline bool hasRemarkMarks(const llvm::Function &F) { return llvm::any_of(F, idWithRemarkMark); }

inline void removeRemarkMarks(llvm::Function &F) {
  // Latches that shared an ID must go on sharing one.
  llvm::DenseMap<llvm::MDNode *, llvm::MDNode *> Unmarked;
  for (llvm::BasicBlock &Block : F) {
    llvm::MDNode *Marked = idWithRemarkMark(Block);
    if (!Marked)
      continue;
    llvm::MDNode *&New = Unmarked[Marked];
    if (!New)
      New = llvm::makePostTransformationMetadata(F.getContext(), Marked, RemarkMarks, {});
    Block.back().setMetadata(llvm::LLVMContext::MD_loop, New);
  }
}

/// It asks for remarks as a whole and for no pass's by name. A pass that is asked by name does extra
/// analysis, and `annotation2metadata` even changes the IR.
class RemarkCollector final : public llvm::DiagnosticHandler {
public:
  RemarkCollector(std::unique_ptr<llvm::DiagnosticHandler> Former, Identities &Ids, List &Remarks)
      : Former(std::move(Former)), Ids(Ids), Remarks(Remarks) {}

  bool isAnyRemarkEnabled() const override { return true; }

  bool handleDiagnostics(const llvm::DiagnosticInfo &Info) override {
    if (const auto *Remark = llvm::dyn_cast<llvm::DiagnosticInfoIROptimization>(&Info)) {
      record(*Remark, llvm::dyn_cast_or_null<llvm::BasicBlock>(Remark->getCodeRegion()));
      return true;
    }
    if (const auto *Remark = llvm::dyn_cast<llvm::DiagnosticInfoMIROptimization>(&Info)) {
      // The assembly printer is no step, so its remarks would go to the next function's.
      if (llvm::StringRef(Remark->getPassName()) != "asm-printer")
        record(*Remark, Remark->getBlock() ? Remark->getBlock()->getBasicBlock() : nullptr);
      return true;
    }
    return Former && Former->handleDiagnostics(Info);
  }

private:
  enum KindTag : uint8_t { Passed, Missed, Analysis, Failure };

  static KindTag kindOf(const llvm::DiagnosticInfoOptimizationBase &Remark) {
    if (Remark.getKind() == llvm::DK_OptimizationFailure)
      return Failure;
    if (Remark.isPassed())
      return Passed;
    return Remark.isMissed() ? Missed : Analysis;
  }

  void record(const llvm::DiagnosticInfoOptimizationBase &Remark, const llvm::BasicBlock *Block) {
    const llvm::DiagnosticLocation &Location = Remark.getLocation();
    Encoder &Out =
        Remarks.add().number(kindOf(Remark)).string(Remark.getPassName()).string(Remark.getRemarkName());
    const Record *Function = Ids.find(&Remark.getFunction());
    Out.maybe(Function ? std::optional(Function->Number) : std::nullopt);
    Out.maybe(Block ? std::optional(Ids.id(Block)) : std::nullopt);
    Out.number(Location.getLine()).number(Location.getColumn());
    Out.string(asUtf8(Remark.getMsg()));
  }

  std::unique_ptr<llvm::DiagnosticHandler> Former;
  Identities &Ids;
  List &Remarks;
};

} // namespace passtrail

#endif
