#include "Backtraces.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include <array>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

using namespace llvm;

namespace passtrail {

/// Enough to get through the IR's own functions and well into the pass.
static constexpr int MostFrames = 24;

void Backtraces::note(Id Instruction) {
  if (!Noted.insert(Instruction).second)
    return;
  std::array<void *, MostFrames> Buffer = {};
  ArrayRef<void *> Stack(Buffer.data(), backtrace(Buffer.data(), MostFrames));
  Hasher Hash;
  for (const void *Address : Stack)
    Hash.add(Address);
  auto [Known, IsNew] = Stacks.try_emplace(Hash.value(), Stacks.size());
  if (IsNew) {
    Encoder &Out = NewStacks.add().number(Stack.size());
    for (void *Address : Stack)
      Out.string(frameText(Address));
  }
  Instructions.add().number(Instruction).number(Known->second);
}

void Backtraces::flush(Encoder &Out) {
  Out.list(NewStacks).list(Instructions);
  NewStacks.clear();
  Instructions.clear();
  Noted.clear();
}

/// As `llvm-symbolizer` reads it. A return address lies after its call, and so may lie after the function.
const std::string &Backtraces::frameText(void *Address) {
  std::string &Text = Frames[Address];
  Dl_info Info;
  link_map *File = nullptr;
  if (Text.empty() && dladdr1(Address, &Info, reinterpret_cast<void **>(&File), RTLD_DL_LINKMAP)) {
    uintptr_t Offset = reinterpret_cast<uintptr_t>(Address) - File->l_addr - 1;
    Text = json::fixUTF8("\"" + std::string(Info.dli_fname) + "\" 0x" + utohexstr(Offset));
  }
  return Text;
}

} // namespace passtrail
