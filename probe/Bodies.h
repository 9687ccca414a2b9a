// Finds what has changed in a function's body.
//
// Each block has a fingerprint of its contents. Only where that differs are the instructions' records
// touched, and only an instruction whose own fingerprint differs is encoded.
#ifndef PASSTRAIL_BODIES_H
#define PASSTRAIL_BODIES_H

#include "Loops.h"

namespace passtrail {

struct BodyDelta {
  List Instructions, Removed, Blocks, Order, Loops;
  bool NewOrder = false;
  bool NewLoops = false;

  bool empty() const { return Instructions.empty() && Removed.empty() && Blocks.empty() && !NewOrder; }
};

class Bodies {
public:
  Bodies(Identities &Ids, Fingerprints &Prints, Tables &Table, LoopOptions Options)
      : Ids(Ids), Prints(Prints), Table(Table), LoopFacts(Ids, Table, Options) {}

  /// Sees every change but a name that replaces a name, with no look-up of a record.
  bool isAsItWas(const GlobalRecord &Global, const llvm::Function &F);
  /// The same for a loop pass that claims to have changed nothing, in a large function only. There a
  /// check of everything after each pass on each loop would cost more than all of LLVM. So this covers
  /// the loop, its exits and the preheaders around it, and deletions and replacements anywhere.
  bool loopIsAsItWas(const llvm::Loop &L);
  void diff(GlobalRecord &Global, llvm::Function &F, BodyDelta &Delta);

  /// New instructions with the origins that their tags named.
  List Origins;
  bool AfterLoopPass = false;

private:
  uint64_t contents(const llvm::BasicBlock &Block);
  void renewBlocks(GlobalRecord &Global, const llvm::Function &F);
  void renewMembers(BlockRecord &Known, const llvm::BasicBlock &Block);
  void adopt(GlobalRecord &Global, Record &Known);
  void listRemoved(GlobalRecord &Global, List &Removed) const;
  void diffBlock(BlockRecord &Known, BodyDelta &Delta);
  /// Gives what the instruction adds to its block's contents.
  uint64_t diffInstruction(Record &Known, BodyDelta &Delta);
  bool goesBack(const llvm::Function &F);

  Identities &Ids;
  Fingerprints &Prints;
  Tables &Table;
  Loops LoopFacts;
  /// Counts calls of `diff`.
  uint32_t Epoch = 0;
};

} // namespace passtrail

#endif
