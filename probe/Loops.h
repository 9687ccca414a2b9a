// What LLVM's loop analyses say of a function. The analyses are the probe's own, because asking the
// pipeline's manager for one would change what later passes find cached. Only among very many loops does it
// read those that a loop pass has in hand.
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
/// From this many on, the far blocks are not even skimmed, and the loops are not analysed anew.
constexpr size_t VeryManyLoops = 128;

/// A function's list of loops, as a change to the list that was last sent.
struct LoopsDelta {
  /// How many at each end are as they were.
  uint32_t Front = 0, Back = 0;
  List Between;
};

class Loops {
public:
  Loops(Identities &Ids, Tables &Table, LoopOptions Options)
      : Ids(Ids), Table(Table), Counts(Ids, Table, Options, Stamps),
        NeedsDominators(Options.TripCounts || Options.Counters) {}

  /// Nothing if all is as it was. `Edges` is a fingerprint of the function's blocks and edges. `Given` are
  /// the analyses to use in place of the probe's own, if any.
  std::optional<LoopsDelta> describe(GlobalRecord &Function, uint64_t Edges, bool AfterLoopPass,
                                     LoopAnalyses Given);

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

  /// One loop of the function at hand.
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

  LoopAnalyses analyse(const GlobalRecord &Function, uint64_t Edges, LoopAnalyses Given);
  void listLoops(const GlobalRecord &Function, const llvm::LoopInfo &From);
  std::vector<size_t> writeLoops(Encoder &Out);
  void stampBlocks(const GlobalRecord &Function);
  void renewForm(Answers &Known, const Listed &Each, uint64_t Inside);
  void renewMarks(Answers &Known, const llvm::Loop &L, uint64_t Whole);
  Blocks sortedIds(llvm::ArrayRef<llvm::BasicBlock *> Listing);
  List unmarkedAccesses(const llvm::Loop &L);

  Identities &Ids;
  Tables &Table;
  /// Most passes leave the edges alone, so the last function's loops are kept.
  uint64_t AnalysedEdges = 0;
  /// The function and the block numbers that the dominator tree is tied to.
  uint64_t DominatorNumbers = 0;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Info;
  /// Parents first.
  std::vector<Listed> All;
  /// By a block's id: a fingerprint of its contents, its successors and its predecessors.
  std::vector<uint64_t> Stamps;
  /// By header.
  std::unordered_map<Id, Answers> Remembered;
  TripCounts Counts;
  bool NeedsDominators;
};

} // namespace passtrail

#endif
