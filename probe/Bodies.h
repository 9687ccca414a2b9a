// Finds what has changed in a function's body.
//
// Each block has a fingerprint of its contents. Only where that differs are the instructions' records
// touched, and only an instruction whose own fingerprint differs is encoded.
#ifndef PASSTRAIL_BODIES_H
#define PASSTRAIL_BODIES_H

#include "Loops.h"

namespace passtrail {

struct BodyDelta {
  List Instructions, Removed, Blocks, Order;
  bool NewOrder = false;
  std::optional<LoopsDelta> Loops;

  bool empty() const { return Instructions.empty() && Removed.empty() && Blocks.empty() && !NewOrder; }
};

class BlockHasher;

class Bodies {
public:
  Bodies(Identities &Ids, Fingerprints &Prints, Tables &Table, LoopOptions Options)
      : Ids(Ids), Prints(Prints), Table(Table), LoopFacts(Ids, Table, Options) {}

  /// Sees every change but a name that replaces a name, with no look-up of a record.
  bool isAsItWas(const GlobalRecord &Global, const llvm::Function &F);
  /// In a large function, reading everything after each pass on each loop would cost more than all of LLVM.
  /// So there this notes the blocks near the loop: its own, its exits and the preheaders around it. It says
  /// whether it did. `OfPass` are the analyses that the pass must keep up to date.
  bool beginLoopPass(const llvm::Loop &L, LoopAnalyses OfPass);
  /// For a loop pass that claims to have changed nothing. It covers the blocks near the loop, and deletions
  /// and replacements anywhere. False if none were noted.
  bool loopIsAsItWas();
  void endLoopPass();
  void diff(GlobalRecord &Global, llvm::Function &F, BodyDelta &Delta);

  /// New instructions with the origins that their tags named.
  List Origins;

private:
  uint64_t contents(const llvm::BasicBlock &Block);
  uint64_t structure(const llvm::BasicBlock &Block);
  bool markNearBlocks(const GlobalRecord &Global);
  void renewBlocks(GlobalRecord &Global, const llvm::Function &F);
  bool reachesFarBlocks(const GlobalRecord &Global) const;
  void renewMembers(BlockRecord &Known, const llvm::BasicBlock &Block);
  void adopt(GlobalRecord &Global, Record &Known);
  void listRemoved(GlobalRecord &Global, List &Removed) const;
  void diffBlock(BlockRecord &Known, BodyDelta &Delta);
  void diffInstruction(Record &Known, BlockHasher &Block, BodyDelta &Delta);
  bool goesBack(const llvm::Function &F);

  Identities &Ids;
  Fingerprints &Prints;
  Tables &Table;
  Loops LoopFacts;
  /// The function on one of whose loops a pass is running, and the blocks that were near that loop before it.
  const GlobalRecord *InLoopPass = nullptr;
  llvm::SmallVector<llvm::BasicBlock *, 16> NearLoop;
  /// The pass's own, if the function has very many loops.
  LoopAnalyses Borrowed;
  /// The loop is in a small nest among very many loops, and other blocks are read only on some sign.
  bool SkipsFarBlocks = false;
  /// Counts the walks over blocks.
  uint32_t Epoch = 0;
};

} // namespace passtrail

#endif
