// What LLVM knows of an instruction beside its text, as `crates/ir/src/shape.rs` holds it.
#ifndef PASSTRAIL_SHAPES_H
#define PASSTRAIL_SHAPES_H

#include "Wire.h"

#include "llvm/IR/Instruction.h"

namespace passtrail {

/// The fields from `flags` to `has_side_effects`.
void writeProperties(Encoder &Out, const llvm::Instruction &I);
/// The bytes that a getelementptr's constant indices add to its base. For a load or store whose address is a
/// constant getelementptr of a global, those of that.
std::optional<int64_t> constantOffset(const llvm::Instruction &I);

} // namespace passtrail

#endif
