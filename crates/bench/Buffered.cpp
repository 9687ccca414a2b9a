// Loaded into stock `opt`, this buffers stderr. The pass dumps are the same bytes, without a system call for
// each word.
#include "llvm/Support/raw_ostream.h"

[[gnu::constructor]] static void bufferErrors() { llvm::errs().SetBufferSize(1 << 16); }
