#include "Shapes.h"

#include "Version.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace passtrail {

namespace {
enum TypeTag : uint8_t {
  VoidKind,
  IntegerKind,
  FloatKind,
  PointerKind,
  VectorKind,
  AggregateKind,
  OtherKind
};
enum FlagBit : uint8_t {
  NuwBit,
  NswBit,
  ExactBit,
  DisjointBit,
  NnegBit,
  SameSignBit,
  InBoundsBit,
  NuswBit,
  ReassocBit,
  NnanBit,
  NinfBit,
  NszBit,
  ArcpBit,
  ContractBit,
  AfnBit,
  VolatileBit
};
} // namespace

static uint32_t flagsOf(const Instruction &I) {
  uint32_t Bits = 0;
  auto Set = [&](FlagBit Bit, bool IsSet) { Bits |= static_cast<uint32_t>(IsSet) << Bit; };
  if (isa<OverflowingBinaryOperator>(I) || (TruncHasWrapFlags && isa<TruncInst>(I))) {
    Set(NuwBit, I.hasNoUnsignedWrap());
    Set(NswBit, I.hasNoSignedWrap());
  }
  Set(ExactBit, isa<PossiblyExactOperator>(I) && I.isExact());
#if PASSTRAIL_NNEG_AND_DISJOINT
  Set(DisjointBit, isa<PossiblyDisjointInst>(I) && cast<PossiblyDisjointInst>(I).isDisjoint());
  Set(NnegBit, isa<PossiblyNonNegInst>(I) && I.hasNonNeg());
#endif
#if PASSTRAIL_SAMESIGN
  Set(SameSignBit, isa<ICmpInst>(I) && cast<ICmpInst>(I).hasSameSign());
#endif
  if (const auto *Address = dyn_cast<GetElementPtrInst>(&I)) {
    Set(InBoundsBit, Address->isInBounds());
#if PASSTRAIL_GEP_WRAP_FLAGS
    Set(NuswBit, Address->hasNoUnsignedSignedWrap() && !Address->isInBounds());
    Set(NuwBit, Address->hasNoUnsignedWrap());
#endif
  }
  if (isa<FPMathOperator>(I)) {
    Set(ReassocBit, I.hasAllowReassoc());
    Set(NnanBit, I.hasNoNaNs());
    Set(NinfBit, I.hasNoInfs());
    Set(NszBit, I.hasNoSignedZeros());
    Set(ArcpBit, I.hasAllowReciprocal());
    Set(ContractBit, I.hasAllowContract());
    Set(AfnBit, I.hasApproxFunc());
  }
  Set(VolatileBit, !isa<CallBase>(I) && I.isVolatile());
  return Bits;
}

static AtomicOrdering orderingOf(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->getOrdering();
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return Store->getOrdering();
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Update->getOrdering();
  if (const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return Exchange->getSuccessOrdering();
  return isa<FenceInst>(I) ? cast<FenceInst>(I).getOrdering() : AtomicOrdering::NotAtomic;
}

static MaybeAlign alignOf(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->getAlign();
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return Store->getAlign();
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Update->getAlign();
  if (const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return Exchange->getAlign();
  return isa<AllocaInst>(I) ? cast<AllocaInst>(I).getAlign() : MaybeAlign();
}

static Type *accessedType(const Instruction &I) {
  if (isa<LoadInst>(I) || isa<AtomicRMWInst>(I))
    return I.getType();
  if (isa<StoreInst>(I))
    return I.getOperand(0)->getType();
  if (const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return Exchange->getNewValOperand()->getType();
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  switch (Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic) {
  case Intrinsic::masked_load:
  case Intrinsic::masked_gather:
  case Intrinsic::masked_expandload:
  case Intrinsic::vp_load:
  case Intrinsic::vp_gather:
  case Intrinsic::experimental_vp_strided_load:
    return I.getType();
  case Intrinsic::masked_store:
  case Intrinsic::masked_scatter:
  case Intrinsic::masked_compressstore:
  case Intrinsic::vp_store:
  case Intrinsic::vp_scatter:
  case Intrinsic::experimental_vp_strided_store:
    return I.getOperand(0)->getType();
  default:
    return nullptr;
  }
}

static TypeTag kindOf(const Type &T) {
  if (T.isVoidTy())
    return VoidKind;
  if (T.isIntegerTy())
    return IntegerKind;
  if (T.isFloatingPointTy())
    return FloatKind;
  if (T.isPointerTy())
    return PointerKind;
  if (T.isVectorTy())
    return VectorKind;
  return T.isAggregateType() ? AggregateKind : OtherKind;
}

static void writeType(Encoder &Out, Type *T, const DataLayout &Layout) {
  TypeSize Bits = T->isSized() ? Layout.getTypeSizeInBits(T) : TypeSize::getFixed(0);
  const auto *Vector = dyn_cast<VectorType>(T);
  Out.number(kindOf(*T)).number(Bits.getKnownMinValue());
  Out.number(Vector ? Vector->getElementCount().getKnownMinValue() : 0).number(Bits.isScalable());
}

void writeProperties(Encoder &Out, const Instruction &I) {
  const DataLayout &Layout = I.getModule()->getDataLayout();
  AtomicOrdering Ordering = orderingOf(I);
  if (Out.number(flagsOf(I)).some(Ordering != AtomicOrdering::NotAtomic))
    Out.string(toIRString(Ordering));
  if (MaybeAlign Alignment = alignOf(I); Out.some(Alignment.has_value()))
    Out.number(Alignment.valueOrOne().value());
  writeType(Out, I.getType(), Layout);
  if (Type *Accessed = accessedType(I); Out.some(Accessed))
    writeType(Out, Accessed, Layout);
  if (Out.some(isa<CmpInst>(I)))
    Out.string(CmpInst::getPredicateName(cast<CmpInst>(I).getPredicate()));
  bool DependsOnCallee = isa<CallBase>(I) && !isa<IntrinsicInst>(I);
  Out.number(DependsOnCallee || I.mayReadFromMemory()).number(DependsOnCallee || I.mayWriteToMemory());
  Out.number(DependsOnCallee || I.mayHaveSideEffects());
}

std::optional<int64_t> constantOffset(const Instruction &I) {
  const auto *Address = dyn_cast<GEPOperator>(&I);
  if (const auto *Fixed = dyn_cast_or_null<ConstantExpr>(getLoadStorePointerOperand(&I)))
    if (isa<GlobalValue>(Fixed->getOperand(0)))
      Address = dyn_cast<GEPOperator>(Fixed);
  if (!Address || Address->getType()->isVectorTy())
    return std::nullopt;
  const DataLayout &Layout = I.getModule()->getDataLayout();
  APInt Bytes(Layout.getIndexTypeSizeInBits(Address->getType()), 0);
  auto CountAsZero = [](Value &, APInt &Index) {
    Index = APInt(64, 0);
    return true;
  };
  if (!Address->accumulateConstantOffset(Layout, Bytes, CountAsZero) || !Bytes.isSignedIntN(64))
    return std::nullopt;
  return Bytes.getSExtValue();
}

} // namespace passtrail
