// Cheap hashes of all that LLVM prints for a value. Passes that claim to preserve everything do change
// the IR, so after every pass these decide what changed.
#ifndef PASSTRAIL_FINGERPRINTS_H
#define PASSTRAIL_FINGERPRINTS_H

#include "Identities.h"

namespace passtrail {

using Attachments = llvm::SmallVector<std::pair<unsigned, llvm::MDNode *>, 6>;

/// Operands that stay in an instruction's shape, since LLVM's printer looks at their values.
inline bool staysInShape(const llvm::Instruction &I, const llvm::Value *Operand) {
  return I.getOpcode() == llvm::Instruction::LandingPad ||
         (I.getOpcode() == llvm::Instruction::Alloca && llvm::isa<llvm::Constant>(Operand));
}

class Fingerprints {
public:
  explicit Fingerprints(Identities &Ids) : Ids(Ids) {}

  /// All that the instruction holds itself. Its name and its attachments are in LLVM's hash tables, which are
  /// slow.
  uint64_t structure(const llvm::Instruction &I);
  /// Leaves out the probe's tag, which it gives in `Tag`.
  uint64_t attachments(const llvm::Instruction &I, llvm::MDNode *&Tag) const;
  /// Equal for instructions that print alike but for name, operands and metadata, and call the same
  /// intrinsic.
  uint64_t shape(const llvm::Instruction &I);
  uint64_t constant(const llvm::Constant *C);
  uint64_t node(const llvm::MDNode &N);
  /// Leaves out a body or an initializer.
  uint64_t header(const llvm::GlobalValue &G);

private:
  uint64_t content(const llvm::Value *V);
  void addMetadata(Hasher &Hash, const llvm::Metadata *MD);
  uint64_t debugRecords(const llvm::Instruction &I);

  Identities &Ids;
};

} // namespace passtrail

#endif
