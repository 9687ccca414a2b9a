// All that the probe knows of LLVM's versions. What is for 23 and 24 was written from their source, and has
// never been compiled.
#ifndef PASSTRAIL_VERSION_H
#define PASSTRAIL_VERSION_H

#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

// Code that needs one of these stands under `#if`.
#define PASSTRAIL_TARGET_PARSER_HOST (LLVM_VERSION_MAJOR >= 17)
#define PASSTRAIL_UNPREDICTABLE_MACHINE_FLAG (LLVM_VERSION_MAJOR >= 17)
#define PASSTRAIL_NNEG_AND_DISJOINT (LLVM_VERSION_MAJOR >= 18)
#define PASSTRAIL_SCOPED_FILE_TYPE (LLVM_VERSION_MAJOR >= 18)
#define PASSTRAIL_MACHINE_LOOP_ID (LLVM_VERSION_MAJOR >= 18)
#define PASSTRAIL_DEBUG_RECORDS (LLVM_VERSION_MAJOR >= 19)
#define PASSTRAIL_GEP_WRAP_FLAGS (LLVM_VERSION_MAJOR >= 19)
#define PASSTRAIL_ERASE_METADATA_IF (LLVM_VERSION_MAJOR >= 19)
#define PASSTRAIL_BLOCK_NUMBERS (LLVM_VERSION_MAJOR >= 20)
#define PASSTRAIL_SAMESIGN (LLVM_VERSION_MAJOR >= 20)
#define PASSTRAIL_ARGUMENT_ABI_CHECK (LLVM_VERSION_MAJOR >= 20)
#define PASSTRAIL_ONE_TARGET_MACHINE_CLASS (LLVM_VERSION_MAJOR >= 20)
#define PASSTRAIL_ATOM_GROUPS (LLVM_VERSION_MAJOR >= 21)
#define PASSTRAIL_MACHINE_TAKES_TRIPLE (LLVM_VERSION_MAJOR >= 21)
#define PASSTRAIL_LIBRARY_TAKES_VECTOR_LIBRARY (LLVM_VERSION_MAJOR >= 22)
#define PASSTRAIL_RUNTIME_LIBRARY_OPTIONS (LLVM_VERSION_MAJOR >= 22 && LLVM_VERSION_MAJOR < 24)
#define PASSTRAIL_BUILDER_WITHOUT_CONTEXT (LLVM_VERSION_MAJOR < 24)

namespace passtrail {

/// Before, copying the metadata of an instruction that has no location erases the receiver's.
constexpr bool CopyingMetadataKeepsLocation = LLVM_VERSION_MAJOR >= 22;
constexpr bool TruncHasWrapFlags = LLVM_VERSION_MAJOR >= 19;
/// With any remark on, the vectorizer marks its loops for the sake of later remarks.
constexpr bool RemarksMarkVectorLoops = LLVM_VERSION_MAJOR >= 23;

#if LLVM_VERSION_MAJOR >= 24
/// What a pass runs on, as a callback gets it.
using IRUnit = llvm::IRUnitRef;
template <typename Unit> const Unit *unitOf(IRUnit IR) { return llvm::dyn_cast<Unit>(IR); }
template <typename Pass> using PassMixin = llvm::OptionalPassInfoMixin<Pass>;
constexpr llvm::SCEVTypes PointerToInteger = llvm::scPtrToAddr;
inline bool mayHaveDebugRecords(const llvm::Instruction &I) { return I.hasDbgRecords(); }
#else
/// What a pass runs on, as a callback gets it.
using IRUnit = llvm::Any;
template <typename Unit> const Unit *unitOf(const IRUnit &IR) {
  const Unit *const *Held = llvm::any_cast<const Unit *>(&IR);
  return Held ? *Held : nullptr;
}
template <typename Pass> using PassMixin = llvm::PassInfoMixin<Pass>;
constexpr llvm::SCEVTypes PointerToInteger = llvm::scPtrToInt;
#if PASSTRAIL_DEBUG_RECORDS
/// Unlike `hasDbgRecords`, this costs no call.
inline bool mayHaveDebugRecords(const llvm::Instruction &I) { return I.DebugMarker; }
#endif
#endif

/// From 23, `getTerminator` asserts that there is one.
inline bool hasTerminator(const llvm::BasicBlock &Block) {
  return !Block.empty() && Block.back().isTerminator();
}

/// Each line ends with a line break.
inline std::string moduleAssembly(const llvm::Module &M) {
#if LLVM_VERSION_MAJOR >= 23
  std::string Text;
  for (const llvm::Module::GlobalAsmFragment &Fragment : M.getModuleInlineAsm())
    Text += Fragment.Asm;
  return Text;
#else
  return M.getModuleInlineAsm();
#endif
}

} // namespace passtrail

#endif
