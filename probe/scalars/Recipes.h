// What a block takes from other blocks, and how it could compute that for itself.
#ifndef PASSTRAIL_SCALARS_RECIPES_H
#define PASSTRAIL_SCALARS_RECIPES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace passtrail {

struct Recipe {
  enum Method : uint8_t {
    Impossible,
    /// An argument, a constant, a fixed stack slot or a counter of a loop around the block.
    AtHand,
    /// Copy the instruction, with its operands recomputed.
    Copy,
    /// Build `Expression` from new instructions.
    Expand,
  };
  Method How = Impossible;
  const llvm::SCEV *Expression = nullptr;
};

/// The recipes of one block. It changes no IR, and each answer stands once given.
class Recipes {
public:
  Recipes(const llvm::BasicBlock &Block, llvm::ScalarEvolution &Evolution, const llvm::LoopInfo &Loops)
      : Block(Block), Evolution(Evolution), Loops(Loops) {}

  /// The operands whose values come from other blocks, in the order of their users. A phi that is
  /// no counter is among them even in its own block, as its value arrives along an edge.
  llvm::SmallVector<llvm::Use *> taken(llvm::BasicBlock &Users) const;

  Recipe of(llvm::Value *V, unsigned Depth = 0);

  /// An integer phi in a loop's header that steps evenly.
  bool isCounter(llvm::Value *V) const;

private:
  bool isAtHand(llvm::Value *V) const;
  bool canCopy(llvm::Instruction &I, unsigned Depth);
  bool canExpand(const llvm::SCEV *S, unsigned Depth);

  const llvm::BasicBlock &Block;
  llvm::ScalarEvolution &Evolution;
  const llvm::LoopInfo &Loops;
  llvm::DenseMap<const llvm::Value *, Recipe> Known;
};

/// Expressions share their parts, so one that is larger than this can take exponential time to walk.
constexpr unsigned LargestScalarExpression = 256;

} // namespace passtrail

#endif
