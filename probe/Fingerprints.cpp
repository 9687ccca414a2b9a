#include "Fingerprints.h"

#include "Version.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace passtrail {

namespace {
/// Alignments, orderings, predicates and calling conventions all live in one protected field.
struct SubclassData : Value {
  static unsigned of(const Value &V) { return (V.*&SubclassData::getSubclassDataFromValue)(); }
};
} // namespace

/// Whether the value can change, or be replaced at its address, without the probe hearing of it.
static bool goesByContent(const Value &V) {
  return (isa<Constant>(V) && !isa<ConstantData>(V) && !isa<GlobalValue>(V)) || isa<MetadataAsValue>(V);
}

/// In no particular order, and perhaps with the debug location.
template <typename Visitor> static void forEachAttachment(const Instruction &I, Visitor Visit) {
#if PASSTRAIL_ERASE_METADATA_IF
  // This erases nothing. It is the one way to the attachments that does not copy, allocate and sort.
  const_cast<Instruction &>(I).eraseMetadataIf([&](unsigned Kind, MDNode *Node) {
    Visit(Kind, Node);
    return false;
  });
#else
  Attachments Attached;
  I.getAllMetadataOtherThanDebugLoc(Attached);
  for (auto [Kind, Node] : Attached)
    Visit(Kind, Node);
#endif
}

LLVM_ATTRIBUTE_ALWAYS_INLINE static void addState(Hasher &Hash, const Instruction &I) {
  Hash.add(uint64_t{I.getOpcode()} << 32 | I.getRawSubclassOptionalData() << 16 | SubclassData::of(I));
  Hash.add(I.getType());
  switch (I.getOpcode()) {
  case Instruction::GetElementPtr:
    Hash.add(cast<GetElementPtrInst>(I).getSourceElementType());
    break;
  case Instruction::Alloca:
    Hash.add(cast<AllocaInst>(I).getAllocatedType());
    break;
  case Instruction::Call:
  case Instruction::Invoke:
  case Instruction::CallBr: {
    const auto &Call = cast<CallBase>(I);
    Hash.add(Call.getFunctionType()).add(Call.getAttributes().getRawPointer());
    for (const auto &Bundle : Call.bundle_op_infos())
      Hash.add(Bundle.Tag).add(Bundle.End);
    break;
  }
  case Instruction::Switch:
    for (auto Case : cast<SwitchInst>(I).cases())
      Hash.add(Case.getCaseValue());
    break;
  case Instruction::ShuffleVector:
    for (int Lane : cast<ShuffleVectorInst>(I).getShuffleMask())
      Hash.add(Lane);
    break;
  case Instruction::ExtractValue:
    for (unsigned Index : cast<ExtractValueInst>(I).indices())
      Hash.add(Index);
    break;
  case Instruction::InsertValue:
    for (unsigned Index : cast<InsertValueInst>(I).indices())
      Hash.add(Index);
    break;
  case Instruction::Load:
    Hash.add(cast<LoadInst>(I).getSyncScopeID());
    break;
  case Instruction::Store:
    Hash.add(cast<StoreInst>(I).getSyncScopeID());
    break;
  case Instruction::Fence:
  case Instruction::AtomicCmpXchg:
  case Instruction::AtomicRMW:
    Hash.add(getAtomicSyncScopeID(&I).value_or(0));
    break;
  default:
    break;
  }
}

uint64_t Fingerprints::structure(const Instruction &I) {
  Hasher Hash;
  addState(Hash, I);
  for (const Value *Operand : I.operand_values())
    Hash.add(goesByContent(*Operand) ? content(Operand) : reinterpret_cast<uintptr_t>(Operand));
  if (const auto *Phi = dyn_cast<PHINode>(&I))
    for (const BasicBlock *From : Phi->blocks())
      Hash.add(From);
  Hash.add(reinterpret_cast<uintptr_t>(I.getDebugLoc().getAsMDNode()) | I.hasName());
#if PASSTRAIL_DEBUG_RECORDS
  if (mayHaveDebugRecords(I))
    Hash.add(debugRecords(I));
#endif
  return Hash.value();
}

uint64_t Fingerprints::attachments(const Instruction &I, MDNode *&Tag) const {
  Tag = nullptr;
  uint64_t Sum = 0;
  forEachAttachment(I, [&Tag, &Sum, TagKind = Ids.TagKind](unsigned Kind, MDNode *Node) {
    if (Kind == TagKind)
      Tag = Node;
    else
      Sum += Hasher().add(Kind).add(Node).value();
  });
  return Sum;
}

uint64_t Fingerprints::shape(const Instruction &I) {
  Hasher Hash;
  addState(Hash, I);
  for (const Value *Operand : I.operand_values()) {
    Hash.add(Operand->getType());
    if (staysInShape(I, Operand))
      Hash.add(constant(cast<Constant>(Operand)));
  }
  if (const auto *Call = dyn_cast<CallInst>(&I); Call && Call->isMustTailCall())
    Hash.add(I.getFunction()->isVarArg());
  if (const auto *Call = dyn_cast<CallBase>(&I))
    Hash.add(Call->getIntrinsicID());
  return Hash.value();
}

uint64_t Fingerprints::content(const Value *V) {
  if (const auto *C = dyn_cast<Constant>(V))
    return constant(C);
  Hasher Hash;
  addMetadata(Hash, cast<MetadataAsValue>(V)->getMetadata());
  return Hash.value();
}

/// Constants with operands are destroyed and changed in place, so they go by content.
uint64_t Fingerprints::constant(const Constant *C) {
  Hasher Hash;
  if (isa<ConstantData>(C))
    return Hash.add(C).value();
  if (isa<GlobalValue>(C))
    return Hash.add(Ids.id(C)).value();
  if (const auto *Address = dyn_cast<BlockAddress>(C))
    return Hash.add(Ids.id(Address->getFunction())).add(Ids.id(Address->getBasicBlock())).value();
  Hash.add(C).add(C->getType()).add(C->getRawSubclassOptionalData() << 16 | SubclassData::of(*C));
  if (const auto *Offset = dyn_cast<GEPOperator>(C))
    Hash.add(Offset->getSourceElementType());
  for (const Value *Operand : C->operand_values())
    Hash.add(constant(cast<Constant>(Operand)));
  return Hash.value();
}

void Fingerprints::addMetadata(Hasher &Hash, const Metadata *MD) {
  if (const auto *Wrapped = dyn_cast_or_null<ValueAsMetadata>(MD)) {
    const Value *V = Wrapped->getValue();
    if (const auto *C = dyn_cast<Constant>(V))
      Hash.add(constant(C));
    else if (isa<Instruction>(V))
      Hash.add(Ids.id(V));
    else
      Hash.add(V);
  } else if (const auto *Arguments = dyn_cast_or_null<DIArgList>(MD)) {
    for (const ValueAsMetadata *Argument : Arguments->getArgs())
      addMetadata(Hash.add(1), Argument);
  } else {
    Hash.add(MD);
  }
}

#if PASSTRAIL_DEBUG_RECORDS
uint64_t Fingerprints::debugRecords(const Instruction &I) {
  Hasher Hash;
  for (const DbgRecord &Each : I.getDbgRecordRange()) {
    Hash.add(Each.getDebugLoc().getAsMDNode());
    const auto *Variable = dyn_cast<DbgVariableRecord>(&Each);
    if (!Variable) {
      Hash.add(cast<DbgLabelRecord>(Each).getRawLabel());
      continue;
    }
    Hash.add(static_cast<uint64_t>(Variable->getType()));
    Hash.add(Variable->getRawVariable()).add(Variable->getRawExpression());
    addMetadata(Hash, Variable->getRawLocation());
    if (Variable->isDbgAssign())
      addMetadata(Hash.add(Variable->getRawAssignID()).add(Variable->getRawAddressExpression()),
                  Variable->getRawAddress());
  }
  return Hash.value();
}
#endif

uint64_t Fingerprints::node(const MDNode &N) {
  Hasher Hash;
  Hash.add(N.isDistinct());
  for (const MDOperand &Operand : N.operands())
    addMetadata(Hash, Operand.get());
  return Hash.value();
}

uint64_t Fingerprints::header(const GlobalValue &G) {
  Hasher Hash;
  Hash.add(&G).text(G.getName()).add(G.getValueType()).add(SubclassData::of(G)).text(G.getPartition());
  Hash.add(G.getLinkage() | G.getVisibility() << 4 | G.getDLLStorageClass() << 8 |
           G.getThreadLocalMode() << 12 | static_cast<unsigned>(G.getUnnamedAddr()) << 16 |
           G.isDSOLocal() << 20 | G.isDeclaration() << 21 | G.hasSanitizerMetadata() << 22);
  if (const auto *Object = dyn_cast<GlobalObject>(&G)) {
    Hash.text(Object->getSection());
    if (const Comdat *Group = Object->getComdat())
      Hash.text(Group->getName()).add(Group->getSelectionKind());
    Attachments Attached;
    Object->getAllMetadata(Attached);
    for (auto [Kind, Node] : Attached)
      Hash.add(Kind).add(Node);
  }
  if (const auto *Variable = dyn_cast<GlobalVariable>(&G)) {
    Hash.add(Variable->isConstant()).add(Variable->isExternallyInitialized());
    Hash.add(Variable->getAlign().valueOrOne().value()).add(Variable->getAlign().has_value());
    if (Variable->hasAttributes())
      Hash.text(Variable->getAttributes().getAsString());
    return Hash.value();
  }
  if (const auto *F = dyn_cast<Function>(&G)) {
    Hash.add(F->getAttributes().getRawPointer()).add(F->getAlign().valueOrOne().value());
    if (!F->empty())
      for (const Argument &Parameter : F->args())
        Hash.text(Parameter.getName());
  }
  for (const Value *Operand : G.operand_values())
    Hash.add(constant(cast<Constant>(Operand)));
  return Hash.value();
}

} // namespace passtrail
