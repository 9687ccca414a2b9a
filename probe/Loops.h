// What LLVM's loop analyses say of a function. The analyses are the probe's own, because asking the
// pipeline's manager for one would change what later passes find cached.
//
// A loop pass takes a step for each loop, so LLVM is asked about a loop again only when a block that it would
// look at has changed.
#ifndef PASSTRAIL_LOOPS_H
#define PASSTRAIL_LOOPS_H

#include "TripCounts.h"

#include <unordered_map>

namespace passtrail {

/// From this many loops on, a function is not read afresh after each pass on each of them.
constexpr size_t ManyLoops = 32;

class Loops {
public:
  Loops(Identities &Ids, Tables &Table, LoopOptions Options)
      : Ids(Ids), Table(Table), Counts(Ids, Table, Options, {Dominators, Info, Stamps}) {}

  /// `Edges` is a fingerprint of the function's blocks and edges.
  List describe(const GlobalRecord &Function, uint64_t Edges, bool AfterLoopPass);

private:
  using Blocks = llvm::SmallVector<Id, 4>;

  /// What LLVM last said of a loop, and fingerprints of what that rested on.
  struct Answers {
    uint64_t FormInputs = 0;
    /// Its fields from `blocks` to `rotated`.
    std::string Form;
    std::optional<Id> Guard;
    Blocks Neighbours, Exiting;
    uint64_t ExitingIds = 0;
    const llvm::MDNode *Properties = nullptr;
    uint64_t MarkInputs = 0;
    /// Its fields `parallel` and `unmarked_accesses`.
    std::string Marks;
    TripCounts::Answer Count;
  };

  /// One loop of `Info`.
  struct Listed {
    const llvm::Loop *L;
    Id Header;
    std::optional<Id> Parent;
    Answers *Known;
    /// Those that are in no inner loop.
    Loops::Blocks Blocks;
  };

  /// Sums of the stamps of a loop's blocks.
  struct Inputs {
    uint64_t Own = 0;
    /// Of those from which its inner loops are left.
    uint64_t InnerExits = 0;
    uint64_t Whole = 0;
  };

  void analyse(const GlobalRecord &Function, uint64_t Edges);
  void stampBlocks(const GlobalRecord &Function);
  void renewForm(Answers &Known, const Listed &Each, uint64_t Inside);
  void renewMarks(Answers &Known, const llvm::Loop &L, uint64_t Whole);
  Blocks sortedIds(llvm::ArrayRef<llvm::BasicBlock *> Listing);
  List unmarkedAccesses(const llvm::Loop &L);

  Identities &Ids;
  Tables &Table;
  /// Most passes leave the edges alone, so the last function's loops are kept.
  uint64_t AnalysedEdges = 0;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Info;
  /// Parents first.
  std::vector<Listed> All;
  /// By a block's id: a fingerprint of its contents, its successors and its predecessors.
  std::vector<uint64_t> Stamps;
  /// By header.
  std::unordered_map<Id, Answers> Remembered;
  TripCounts Counts;
};

} // namespace passtrail

#endif
