// Finds what has changed since the last step, and encodes it as `Facts`.
#ifndef PASSTRAIL_DIFFER_H
#define PASSTRAIL_DIFFER_H

#include "Loops.h"

namespace passtrail {

class Differ {
public:
  Differ(llvm::Module &M, LoopOptions Options);

  /// Looks at the queued globals, which include any that lost an instruction, or at everything.
  /// Says whether the IR changed. Only a look at everything takes time in proportion to the module.
  bool look(bool Everything);
  /// Writes what `look` found.
  void writeFacts(Encoder &Out, const List &Remarks);
  void endStep();

  Identities Ids;
  Fingerprints Prints;
  Tables Table;

private:
  struct BodyDelta {
    List Instructions, Removed, Blocks, Order, Loops;
    bool NewOrder = false;
    bool NewLoops = false;

    bool empty() const { return Instructions.empty() && Removed.empty() && Blocks.empty() && !NewOrder; }
  };

  void findAppendedGlobals();
  void walkGlobals();
  void lookAtModule();
  void lookAt(GlobalRecord &Global, bool Everything);
  bool headerChanged(GlobalRecord &Global, bool WithInitializer, Encoder &Header);
  bool bodyIsAsItWas(GlobalRecord &Global, llvm::Function &F);
  void renewLayout(GlobalRecord &Global, llvm::Function &F, BodyDelta &Delta);
  void diffBody(GlobalRecord &Global, llvm::Function &F, BodyDelta &Delta);
  void diffInstruction(Record &Known, BodyDelta &Delta);
  void writeReplacements(Encoder &Out);

  llvm::Module &M;
  Loops LoopFacts;

  std::vector<std::pair<Id, Encoder>> Deltas;
  List Origins, Order, RevisedNodes;
  bool NewOrder = false;
  std::optional<std::string> Preamble, NamedMetadata;
  uint64_t SentPreamble = 0;
  uint64_t SentNamedMetadata = 0;
};

} // namespace passtrail

#endif
