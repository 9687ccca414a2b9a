// What scalar evolution says of a loop: its backedge-taken count, and which of its phis are counters.
#ifndef PASSTRAIL_TRIPCOUNTS_H
#define PASSTRAIL_TRIPCOUNTS_H

#include "Tables.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"

namespace passtrail {

struct LoopOptions {
  bool TripCounts = false;
  bool Counters = false;
};

class TripCounts {
public:
  /// What `Loops` keeps up to date for the function at hand.
  struct Analyses {
    llvm::DominatorTree &Dominators;
    llvm::LoopInfo &Info;
    const std::vector<uint64_t> &Stamps;
  };

  /// The last answer for one loop, and what it rested on.
  struct Answer {
    /// The blocks that lead into the loop.
    llvm::SmallVector<Id, 4> Approach;
    /// The instructions that their tests, its own and its phis are computed from.
    std::vector<Id> Sources;
    uint64_t Inputs = 0;
    std::string Bytes;
    /// It followed a long row, which a pass can end from far off.
    bool IsWithheld = false;
  };

  TripCounts(Identities &Ids, Tables &Table, LoopOptions Options, Analyses Shared)
      : Ids(Ids), Table(Table), Options(Options), Shared(Shared) {}

  void noteFreshDominators(const llvm::Function &F);
  /// The calls of `write` for one function at one step stand between these two.
  void begin(llvm::Function &F, bool AfterLoopPass, bool HasManyLoops);
  void end();
  /// `Own` is a fingerprint of the loop's own blocks and of where it is left.
  void write(Encoder &Out, const llvm::Loop &L, Answer &Last, uint64_t Own);

private:
  void ask(Encoder &Out, const llvm::Loop &L);
  void writeAnswer(Encoder &Out, const llvm::Loop &L, llvm::ScalarEvolution &Asked);
  const llvm::BasicBlock *blockBefore(const llvm::BasicBlock &Block) const;
  bool followsLongRow(const llvm::Loop &L) const;
  List plainCounters(const llvm::Loop &L);
  void findSources(Answer &Last, const llvm::Loop &L);
  uint64_t inputs(const Answer &Last, uint64_t Own) const;
  void appendExpression(std::string &Text, const llvm::SCEV *S);

  Identities &Ids;
  Tables &Table;
  LoopOptions Options;
  Analyses Shared;
  /// The function and the block numbers that the dominator tree is tied to.
  uint64_t DominatorNumbers = 0;
  std::optional<llvm::TargetLibraryInfoImpl> Library;

  llvm::Function *Subject = nullptr;
  bool FollowsLoopPass = false;
  bool AmongMany = false;
  /// Made when the first loop is asked about.
  std::optional<llvm::TargetLibraryInfo> Functions;
  std::optional<llvm::AssumptionCache> Assumptions;
  std::optional<llvm::ScalarEvolution> Evolution;
};

} // namespace passtrail

#endif
