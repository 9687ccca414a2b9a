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

uint64_t Fingerprints::instruction(const Instruction &I, MDNode *&Tag) {
  Hasher Hash;
  addState(Hash, I);
  for (const Value *Operand : I.operand_values())
    addValue(Hash, Operand);
  if (const auto *Phi = dyn_cast<PHINode>(&I))
    for (const BasicBlock *From : Phi->blocks())
      Hash.add(From);
  Hash.add(reinterpret_cast<uintptr_t>(I.getDebugLoc().getAsMDNode()) | I.hasName());

  Tag = nullptr;
  Attachments Attached;
  I.getAllMetadataOtherThanDebugLoc(Attached);
  for (auto [Kind, Node] : Attached) {
    if (Kind == Ids.TagKind)
      Tag = Node;
    else
      Hash.add(Kind).add(Node);
  }
  addDebugRecords(Hash, I);
  return Hash.value();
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

void Fingerprints::addState(Hasher &Hash, const Instruction &I) {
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

void Fingerprints::addValue(Hasher &Hash, const Value *V) {
  if (const auto *C = dyn_cast<Constant>(V); C && !isa<ConstantData>(C) && !isa<GlobalValue>(C))
    Hash.add(constant(C));
  else if (const auto *Wrapped = dyn_cast<MetadataAsValue>(V))
    addMetadata(Hash, Wrapped->getMetadata());
  else
    Hash.add(V);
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

void Fingerprints::addDebugRecords([[maybe_unused]] Hasher &Hash, [[maybe_unused]] const Instruction &I) {
#if PASSTRAIL_DEBUG_RECORDS
  if (!mayHaveDebugRecords(I))
    return;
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
#endif
}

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
