// Finds what has changed in one function's machine code, and encodes it as `crates/ir/src/machine.rs` has it.
//
// A machine instruction is no `Value`, so nothing tells of its deletion, and its address is soon reused. A
// spare bit, which a new instruction or a clone never has, tells one that was seen before from a new one.
#ifndef PASSTRAIL_CODEGEN_MACHINECODE_H
#define PASSTRAIL_CODEGEN_MACHINECODE_H

#include "Tables.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/ModuleSlotTracker.h"

namespace passtrail {

/// What the functions of a module share.
struct MachineContext {
  Identities &Ids;
  Tables &Table;
  llvm::ModuleSlotTracker Slots;
};

class MachineCode {
public:
  explicit MachineCode(MachineContext &Shared) : Shared(Shared) {}

  /// Writes a change, if there is one.
  bool diff(llvm::MachineFunction &MF, Encoder &Out);
  /// Of an instruction that the last `diff` saw.
  Id id(const llvm::MachineInstr &MI) const { return Instructions.lookup(&MI).Number; }

private:
  struct Known {
    Id Number = 0;
    uint32_t Seen = 0;
    uint64_t Fingerprint = 0;
    /// For a block, the IR block that it was made for.
    const void *Origin = nullptr;
  };

  void renewBlocks(const llvm::MachineFunction &MF);
  void diffBlock(llvm::MachineBasicBlock &Block, List &Changed, List &Removed, List &NewBlocks);
  void writeInstruction(Encoder &Out, const llvm::MachineInstr &MI, Id Number);
  void writeMemoryOperand(Encoder &Out, const llvm::MachineMemOperand &Operand,
                          const llvm::MachineFunction &MF);
  void writeExtent(Encoder &Out, const llvm::Value *Pointer, int64_t Offset, uint64_t Size,
                   const llvm::DataLayout &Layout);
  List describeLoops(llvm::MachineFunction &MF);
  List describeAccesses(const llvm::Function &F);

  MachineContext &Shared;
  llvm::DenseMap<const llvm::MachineInstr *, Known> Instructions;
  llvm::DenseMap<const llvm::MachineBasicBlock *, Known> Blocks;
  /// A memory operand lives as long as its function, so its address is its identity.
  llvm::DenseMap<const llvm::MachineMemOperand *, Id> MemoryOperands;
  llvm::DenseMap<const llvm::Value *, Id> Bases;
  Id NextInstruction = 0;
  Id NextBlock = 0;
  uint32_t Epoch = 0;
  uint64_t SentCode = 0;
  uint64_t SentOrder = 0;
  uint64_t SentEdges = 0;
  uint64_t SentLoops = 0;
};

} // namespace passtrail

#endif
