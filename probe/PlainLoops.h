// What scalar evolution would say of a loop, where that shows without asking it. To answer at all, it works
// through every value that the loop starts from, and in real code those lead through the whole function.
#ifndef PASSTRAIL_PLAINLOOPS_H
#define PASSTRAIL_PLAINLOOPS_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include <optional>

namespace passtrail {

/// A backedge-taken count needs one for each exit. So there is none if an exit is not tested on every trip,
/// or tests what the loop loads.
bool plainlyHasNoCount(const llvm::Loop &L, const llvm::DominatorTree &Dominators);

/// Whether an integer phi of the loop's header steps evenly. Nothing if only scalar evolution can tell.
std::optional<bool> plainlyCounts(const llvm::Loop &L, const llvm::PHINode &Phi);

} // namespace passtrail

#endif
