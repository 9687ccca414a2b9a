// What LLVM's loop analyses say of a function. The analyses are the probe's own, because asking the
// pipeline's manager for one would change what later passes find cached.
#ifndef PASSTRAIL_LOOPS_H
#define PASSTRAIL_LOOPS_H

#include "Tables.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"

namespace passtrail {

struct LoopOptions {
  bool TripCounts = false;
  bool Counters = false;
};

class Loops {
public:
  Loops(Identities &Ids, Tables &Table, LoopOptions Options) : Ids(Ids), Table(Table), Options(Options) {}

  /// `Edges` is a fingerprint of the function's blocks and edges.
  List describe(llvm::Function &F, uint64_t Edges, bool AfterLoopPass);

private:
  void writeLoop(Encoder &Out, const llvm::Loop &L);
  void writeEvolution(Encoder &Out, const llvm::Loop &L, llvm::ScalarEvolution *Evolution);
  uint64_t inputsOfEvolution(const llvm::Loop &L);
  void writeBlocks(Encoder &Out, llvm::ArrayRef<llvm::BasicBlock *> Blocks);
  List unmarkedAccesses(const llvm::Loop &L);
  void appendExpression(std::string &Text, const llvm::SCEV *S);

  Identities &Ids;
  Tables &Table;
  LoopOptions Options;
  std::optional<llvm::TargetLibraryInfoImpl> Library;
  /// Most passes leave the edges alone, so the last function's loops are kept.
  uint64_t AnalysedEdges = 0;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Info;
  /// By header: what scalar evolution last said of a loop, and a fingerprint of what that rested on.
  llvm::DenseMap<Id, std::pair<uint64_t, std::string>> Evolutions;
};

} // namespace passtrail

#endif
