// Finds what has changed since the last step, and encodes it as `Facts`.
#ifndef PASSTRAIL_DIFFER_H
#define PASSTRAIL_DIFFER_H

#include "Bodies.h"

namespace passtrail {

enum class Depth : uint8_t {
  /// The pass claims to have changed nothing. That is checked for all but a name that replaces a name.
  Check,
  /// The queued globals, in full.
  Queued,
  Everything,
};

class Differ {
public:
  Differ(llvm::Module &M, LoopOptions Options);

  /// Looks at the queued globals, which include any that lost an instruction, or at everything.
  /// Says whether the IR changed. Only a look at everything takes time in proportion to the module.
  bool look(Depth How);
  /// Writes what `look` found.
  void writeFacts(Encoder &Out, const List &Remarks);
  void endStep();
  /// Adds the functions with an entry count that this one calls, if it has a count itself.
  void addProfiledCallees(const GlobalRecord &Caller, std::vector<GlobalRecord *> &Callees);
  /// Queues those whose count has changed, and in turn their callees, which may have been inlined too.
  void queueChangedProfiles(std::vector<GlobalRecord *> &Callees);

  Identities Ids;
  Fingerprints Prints;
  Tables Table;
  Bodies Code;

private:
  void findAppendedGlobals();
  void walkGlobals();
  void lookAtModule();
  void lookAt(GlobalRecord &Global, Depth How);
  bool headerChanged(GlobalRecord &Global, bool WithInitializer, Encoder &Header);
  void writeReplacements(Encoder &Out);

  llvm::Module &M;

  std::vector<std::pair<Id, Encoder>> Deltas;
  List Order, RevisedNodes, KeptLoops;
  bool NewOrder = false;
  /// Each is an encoded text if that changed, and else empty.
  Encoder Preamble, NamedMetadata;
  uint64_t SentPreamble = 0;
  uint64_t SentNamedMetadata = 0;
};

} // namespace passtrail

#endif
