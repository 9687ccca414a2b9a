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

/// Of one function. Both are null, or neither.
struct LoopAnalyses {
  llvm::DominatorTree *Dominators = nullptr;
  llvm::LoopInfo *Info = nullptr;
  /// They are those of a running loop pass, and not the probe's own.
  bool AreOfPass = false;
};

class TripCounts {
public:
  /// The last answer for one loop, and what it rested on.
  struct Answer {
    /// The blocks that lead into the loop.
    llvm::SmallVector<Id, 4> Approach;
    /// The nearest instructions that their tests, its own and its phis are computed from.
    std::vector<Id> Sources;
    uint64_t Inputs = 0;
    std::string Bytes;
    /// It followed a long row.
    bool IsWithheld = false;
  };

  /// `Stamps` are the fingerprints of blocks that `Loops` keeps.
  TripCounts(Identities &Ids, Tables &Table, LoopOptions Options, const std::vector<uint64_t> &Stamps)
      : Ids(Ids), Table(Table), Options(Options), Stamps(Stamps) {}

  /// The calls of `write` for one function at one step stand between these two.
  void begin(llvm::Function &F, LoopAnalyses Current, bool AfterLoopPass, bool HasManyLoops);
  void end();
  /// `Own` is a fingerprint of the loop's own blocks and of where it is left.
  void write(Encoder &Out, const llvm::Loop &L, Answer &Last, uint64_t Own);

private:
  void ask(Encoder &Out, const llvm::Loop &L);
  llvm::ScalarEvolution &evolution();
  const llvm::SCEV *backedgeTakenCount(const llvm::Loop &L);
  const llvm::BasicBlock *blockBefore(const llvm::BasicBlock &Block) const;
  bool followsLongRow(const llvm::Loop &L) const;
  List plainCounters(const llvm::Loop &L);
  void findSources(Answer &Last, const llvm::Loop &L);
  uint64_t inputs(const Answer &Last, uint64_t Own) const;
  void appendExpression(std::string &Text, const llvm::SCEV *S);

  Identities &Ids;
  Tables &Table;
  LoopOptions Options;
  const std::vector<uint64_t> &Stamps;
  std::optional<llvm::TargetLibraryInfoImpl> Library;

  llvm::Function *Subject = nullptr;
  LoopAnalyses Shared;
  bool FollowsLoopPass = false;
  bool AmongMany = false;
  /// The loop written last followed a long row, and nothing has changed for it.
  bool RowGoesOn = false;
  /// Made when the first loop is asked about.
  std::optional<llvm::TargetLibraryInfo> Functions;
  std::optional<llvm::AssumptionCache> Assumptions;
  std::optional<llvm::ScalarEvolution> Evolution;
};

} // namespace passtrail

#endif
