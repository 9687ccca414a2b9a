// Puts a flag back on an instruction, for a rule that restores it.
#ifndef PASSTRAIL_FLAGS_H
#define PASSTRAIL_FLAGS_H

#include "Version.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

namespace passtrail {

inline void setFastMathFlag(llvm::Instruction &I, llvm::StringRef Word) {
  llvm::FastMathFlags Flags;
  Flags.setAllowReassoc(Word == "reassoc");
  Flags.setNoNaNs(Word == "nnan");
  Flags.setNoInfs(Word == "ninf");
  Flags.setNoSignedZeros(Word == "nsz");
  Flags.setAllowReciprocal(Word == "arcp");
  Flags.setAllowContract(Word == "contract");
  Flags.setApproxFunc(Word == "afn");
  // This adds to the flags that it has.
  I.setFastMathFlags(Flags);
}

/// `Value` is the logarithm of an alignment, or an ordering counted from `unordered`.
template <typename Access> void setAccessFlag(Access &I, llvm::StringRef Word, uint32_t Value) {
  using Ordering = llvm::AtomicOrdering;
  const Ordering Orderings[] = {Ordering::Unordered,      Ordering::Monotonic,
                                Ordering::Acquire,        Ordering::Release,
                                Ordering::AcquireRelease, Ordering::SequentiallyConsistent};
  if (Word == "volatile")
    I.setVolatile(true);
  else if (Word == "align")
    I.setAlignment(llvm::Align(1ULL << Value));
  else if (Word == "atomic" && Value < std::size(Orderings))
    I.setOrdering(Orderings[Value]);
}

inline void setAddressFlag(llvm::GetElementPtrInst &I, llvm::StringRef Word) {
  if (Word == "inbounds")
    I.setIsInBounds(true);
#if PASSTRAIL_GEP_WRAP_FLAGS
  if (Word == "nuw")
    I.setNoWrapFlags(I.getNoWrapFlags() | llvm::GEPNoWrapFlags::noUnsignedWrap());
  if (Word == "nusw")
    I.setNoWrapFlags(I.getNoWrapFlags() | llvm::GEPNoWrapFlags::noUnsignedSignedWrap());
#endif
}

/// The instruction has the opcode of one that had the flag, so it can take it.
inline void setFlag(llvm::Instruction &I, llvm::StringRef Word, uint32_t Value) {
  if (auto *Load = llvm::dyn_cast<llvm::LoadInst>(&I))
    setAccessFlag(*Load, Word, Value);
  else if (auto *Store = llvm::dyn_cast<llvm::StoreInst>(&I))
    setAccessFlag(*Store, Word, Value);
  else if (auto *Address = llvm::dyn_cast<llvm::GetElementPtrInst>(&I))
    setAddressFlag(*Address, Word);
  else if (llvm::isa<llvm::FPMathOperator>(I))
    setFastMathFlag(I, Word);
  else if (Word == "nuw")
    I.setHasNoUnsignedWrap();
  else if (Word == "nsw")
    I.setHasNoSignedWrap();
  else if (Word == "exact")
    I.setIsExact();
#if PASSTRAIL_NNEG_AND_DISJOINT
  else if (Word == "nneg")
    I.setNonNeg();
  else if (Word == "disjoint")
    llvm::cast<llvm::PossiblyDisjointInst>(I).setIsDisjoint(true);
#endif
#if PASSTRAIL_SAMESIGN
  else if (Word == "samesign")
    llvm::cast<llvm::ICmpInst>(I).setSameSign();
#endif
}

} // namespace passtrail

#endif
