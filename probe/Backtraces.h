// Records the call stack at which an instruction is replaced or erased. Frames are sent as a file and an
// offset, and are given their names only once it is known which of them matter.
#ifndef PASSTRAIL_BACKTRACES_H
#define PASSTRAIL_BACKTRACES_H

#include "Wire.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace passtrail {

class Backtraces {
public:
  /// Only an instruction's first stack in a step counts. Passes often decide where they replace, and erase
  /// later.
  void note(Id Instruction);
  /// The stacks that are new in this step, and then each instruction with the number of its stack.
  void flush(Encoder &Out);

private:
  const std::string &frameText(void *Address);

  llvm::DenseMap<uint64_t, Id> Stacks;
  llvm::DenseMap<void *, std::string> Frames;
  llvm::DenseSet<Id> Noted;
  List NewStacks;
  List Instructions;
};

} // namespace passtrail

#endif
