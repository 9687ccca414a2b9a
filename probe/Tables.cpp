#include "Tables.h"

#include "Shapes.h"

#include "Version.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace passtrail {

namespace {
enum OperandTag : uint8_t {
  InstructionOperand,
  ArgumentOperand,
  BlockOperand,
  GlobalOperand,
  ConstantOperand
};
enum NodeTag : uint8_t { TupleNode, LocationNode, SpecialNode };
enum NodeOperandTag : uint8_t { NullElement, NodeElement, StringElement, ValueElement };
enum PositionTag : uint8_t { OnFunction, OnReturn, OnParameter };
enum GlobalTag : uint8_t { VariableGlobal, AliasGlobal, IFuncGlobal, DeclaredGlobal, DefinedGlobal };
} // namespace

static GlobalTag tagOf(const GlobalValue &G) {
  if (isa<Function>(G))
    return G.isDeclaration() ? DeclaredGlobal : DefinedGlobal;
  if (isa<GlobalVariable>(G))
    return VariableGlobal;
  return isa<GlobalAlias>(G) ? AliasGlobal : IFuncGlobal;
}

void Tables::writeInstruction(Encoder &Out, const Instruction &I, Id Number) {
  Out.number(Number).string(printedName(I.getName())).number(shape(I));
  SmallVector<const Value *, 8> Operands;
  if (isa<SwitchInst>(I)) {
    Operands.push_back(I.getOperand(0));
    for (unsigned Index = 0; Index < I.getNumSuccessors(); ++Index)
      Operands.push_back(I.getSuccessor(Index));
  } else {
    append_range(Operands, I.operand_values());
  }
  if (const auto *Phi = dyn_cast<PHINode>(&I))
    append_range(Operands, Phi->blocks());
  Out.number(Operands.size());
  for (const Value *Operand : Operands)
    writeOperand(Out, Operand);

  const MDNode *Location = I.getDebugLoc().getAsMDNode();
  Out.maybe(Location ? std::optional(node(Location)) : std::nullopt);
  Attachments Attached;
  I.getAllMetadataOtherThanDebugLoc(Attached);
  erase_if(Attached, [&](const auto &Each) { return Each.first == Ids.TagKind; });
  writeAttachments(Out, Attached);
  writeDebugRecords(Out, I);
  if (std::optional<int64_t> Offset = constantOffset(I); Out.some(Offset.has_value()))
    Out.signedNumber(Offset.value_or(0));
}

void Tables::writeOperand(Encoder &Out, const Value *V) {
  if (isa<Instruction>(V))
    Out.number(InstructionOperand).number(Ids.id(V));
  else if (const auto *Parameter = dyn_cast<Argument>(V))
    Out.number(ArgumentOperand).number(Parameter->getArgNo());
  else if (isa<BasicBlock>(V))
    Out.number(BlockOperand).number(Ids.id(V));
  else if (isa<GlobalValue>(V))
    Out.number(GlobalOperand).number(Ids.id(V));
  else
    Out.number(ConstantOperand).number(constant(V));
}

void Tables::writeHeader(Encoder &Out, const GlobalValue &G) {
  const auto *F = dyn_cast<Function>(&G);
  AttributeList Attributes = F ? F->getAttributes() : AttributeList();
  if (const auto *Variable = dyn_cast<GlobalVariable>(&G))
    Attributes = Variable->getAttributesAsList(AttributeList::FunctionIndex);
  Attachments Attached;
  if (const auto *Object = dyn_cast<GlobalObject>(&G))
    Object->getAllMetadata(Attached);
  std::string AttachedText;
  for (auto [Kind, Node] : Attached) {
    Id Name = kind(Kind);
    AttachedText += (F ? " !" : ", !") + Texts[Name].str() + " " + hole('m', node(Node));
  }

  Out.number(tagOf(G)).string(printedName(G.getName()));
  Out.string(Print.header(G, groupHole(Attributes.getFnAttrs()), AttachedText));
  std::string Group;
  if (raw_string_ostream OS(Group); isa<GlobalObject>(G) && G.hasComdat())
    G.getComdat()->print(OS);
  Out.maybe(Group.empty() ? std::nullopt : std::optional(text(StringRef(Group).trim())));
  List Parameters;
  if (F && !F->empty())
    for (const Argument &Parameter : F->args())
      Parameters.add().string(printedName(Parameter.getName()));
  writeAttachments(Out.list(Parameters), Attached);
  writeAttributes(Out, Attributes);
  if (F && F->getIntrinsicID())
    Out.number(true).string(Intrinsic::getBaseName(F->getIntrinsicID()));
  else if (Out.some(F && F->isIntrinsic()))
    Out.string(escaped(G.getName()));
  Out.number(F && F->getReturnType()->isVoidTy());
}

void Tables::reviseNodes(List &Revised) {
  for (auto &[N, Fingerprint] : MutableNodes)
    if (renew(Fingerprint, Prints.node(*N)))
      writeNode(Revised.add().number(node(N)), *N);
}

void Tables::flush(Encoder &Out) {
  auto HoldsGlobal = [](const MDOperand &Operand) {
    const auto *Wrapped = dyn_cast_or_null<ConstantAsMetadata>(Operand.get());
    return Wrapped && !isa<ConstantData>(Wrapped->getValue());
  };
  // A work list and not recursion, because debug info nests deeply.
  List NewNodes;
  while (SentNodes < Nodes.size()) {
    const MDNode &N = *Nodes[SentNodes++];
    writeNode(NewNodes.add(), N);
    if (!isa<DILocation>(N) && (N.isDistinct() || any_of(N.operands(), HoldsGlobal)))
      MutableNodes.emplace_back(&N, Prints.node(N));
  }
  Out.list(NewTexts).list(NewShapes).list(NewNodes);
  NewTexts.clear();
  NewShapes.clear();
}

Id Tables::text(StringRef Text) {
  auto [Entry, IsNew] = TextIds.try_emplace(Text, Texts.size());
  if (IsNew) {
    Texts.push_back(Entry->getKey());
    NewTexts.add().string(Text);
  }
  return Entry->second;
}

Id Tables::node(const MDNode *N) {
  auto [Entry, IsNew] = NodeIds.try_emplace(N, Nodes.size());
  if (IsNew)
    Nodes.push_back(N);
  return Entry->second;
}

std::string Tables::valueText(const Value *V) {
  if (isa<Instruction>(V))
    return hole('i', Ids.id(V));
  if (const auto *Parameter = dyn_cast<Argument>(V))
    return hole('a', Parameter->getArgNo());
  if (isa<BasicBlock>(V))
    return hole('b', Ids.id(V));
  Id Text = constant(V);
  return Texts[Text].str();
}

MDNode *Tables::nodeById(Id Number) const {
  return Number < Nodes.size() ? const_cast<MDNode *>(Nodes[Number]) : nullptr;
}

std::optional<unsigned> Tables::kindById(Id Number) const {
  for (auto [Kind, Text] : Kinds)
    if (Text == Number)
      return Kind;
  return std::nullopt;
}

Id Tables::shape(const Instruction &I) {
  auto [Entry, IsNew] = ShapeIds.try_emplace(Prints.shape(I), NextShape);
  if (IsNew) {
    ++NextShape;
    const auto *Call = dyn_cast<CallBase>(&I);
    AttributeList Attributes = Call ? Call->getAttributes() : AttributeList();
    Encoder &Out = NewShapes.add().string(I.getOpcodeName()).string(Print.type(I.getType()));
    Out.string(Print.shape(I, groupHole(Attributes.getFnAttrs()))).number(I.isTerminator());
    writeAttributes(Out, Attributes);
    writeProperties(Out, I);
    List Bundles;
    if (Call)
      for (const auto &Bundle : Call->bundle_op_infos())
        Bundles.add().number(text(escaped(Bundle.Tag->getKey()))).number(Bundle.End - Bundle.Begin);
    Out.number(Call ? Call->arg_size() : 0).list(Bundles);
  }
  return Entry->second;
}

Id Tables::constant(const Value *V) {
  if (const auto *Wrapped = dyn_cast<MetadataAsValue>(V))
    return text(metadataText(Wrapped->getMetadata()));
  const auto *C = dyn_cast<Constant>(V);
  auto [Entry, IsNew] = ConstantIds.try_emplace(C ? Prints.constant(C) : Hasher().add(V).value(), 0);
  if (IsNew)
    Entry->second = text(Print.constant(*V));
  return Entry->second;
}

Id Tables::kind(unsigned Kind) {
  auto [Entry, IsNew] = Kinds.try_emplace(Kind, 0);
  if (IsNew) {
    SmallVector<StringRef, 64> Names;
    Context.getMDKindNames(Names);
    Entry->second = text(printedKind(Names[Kind]));
  }
  return Entry->second;
}

std::string Tables::metadataText(const Metadata *MD) {
  if (!MD)
    return "!{}";
  if (const auto *Wrapped = dyn_cast<ValueAsMetadata>(MD)) {
    std::string Value = valueText(Wrapped->getValue());
    return Print.type(Wrapped->getType()) + " " + Value;
  }
  if (const auto *String = dyn_cast<MDString>(MD))
    return "!\"" + escaped(String->getString()) + '"';
  std::string Text;
  if (const auto *Arguments = dyn_cast<DIArgList>(MD)) {
    for (const ValueAsMetadata *Argument : Arguments->getArgs())
      Text += (Text.empty() ? "" : ", ") + metadataText(Argument);
    return "!DIArgList(" + Text + ")";
  }
  if (!isa<DIExpression>(MD))
    return hole('m', node(cast<MDNode>(MD)));
  raw_string_ostream OS(Text);
  MD->printAsOperand(OS);
  return Text;
}

std::string Tables::groupHole(AttributeSet Attributes) {
  if (!Attributes.hasAttributes())
    return "";
  auto [Entry, IsNew] = GroupTexts.try_emplace(Attributes, 0);
  if (IsNew)
    Entry->second = text(Attributes.getAsString(true));
  return hole('#', Entry->second);
}

static std::string furtherFields(const DILocation &Location) {
  std::string Text = Location.isImplicitCode() ? ", isImplicitCode: true" : "";
#if PASSTRAIL_ATOM_GROUPS
  if (Location.getAtomGroup())
    Text += ", atomGroup: " + std::to_string(Location.getAtomGroup());
  if (Location.getAtomRank())
    Text += ", atomRank: " + std::to_string(Location.getAtomRank());
#endif
  return Text;
}

void Tables::writeNode(Encoder &Out, const MDNode &N) {
  if (const auto *Location = dyn_cast<DILocation>(&N)) {
    const auto *Caller = dyn_cast_or_null<MDNode>(Location->getRawInlinedAt());
    Out.number(LocationNode).number(N.isDistinct()).number(Location->getLine()).number(Location->getColumn());
    Out.number(node(cast<MDNode>(Location->getRawScope())));
    Out.maybe(Caller ? std::optional(node(Caller)) : std::nullopt).number(text(furtherFields(*Location)));
    return;
  }
  if (!isa<MDTuple>(N)) {
    Out.number(SpecialNode).string(Print.special(N, [&](const MDNode *Inner) { return node(Inner); }));
    writeDeclaration(Out, N);
    return;
  }
  Out.number(TupleNode).number(N.isDistinct()).number(N.getNumOperands());
  for (const MDOperand &Operand : N.operands()) {
    const Metadata *MD = Operand.get();
    if (!MD)
      Out.number(NullElement);
    else if (const auto *String = dyn_cast<MDString>(MD))
      Out.number(StringElement).number(text(escaped(String->getString())));
    else if (isa<MDNode>(MD) && !isa<DIExpression>(MD))
      Out.number(NodeElement).number(node(cast<MDNode>(MD)));
    else
      Out.number(ValueElement).number(text(metadataText(MD)));
  }
}

void Tables::writeDeclaration(Encoder &Out, const MDNode &N) {
  auto Write = [&](const auto &Entity, unsigned Line) {
    // Debug info that the verifier has not seen can have anything for a file.
    const auto *File = dyn_cast_or_null<DIFile>(Entity.getRawFile());
    if (!Out.some(File))
      return;
    for (StringRef Path : {File->getFilename(), File->getDirectory()})
      Out.number(text(asUtf8(Path)));
    Out.number(Line);
  };
  if (const auto *Subprogram = dyn_cast<DISubprogram>(&N))
    Write(*Subprogram, Subprogram->getLine());
  else if (const auto *Block = dyn_cast<DILexicalBlockBase>(&N))
    Write(*Block, isa<DILexicalBlock>(N) ? cast<DILexicalBlock>(N).getLine() : 0);
  else if (const auto *Variable = dyn_cast<DIVariable>(&N))
    Write(*Variable, Variable->getLine());
  else
    Out.number(false);
}

void Tables::writeAttachments(Encoder &Out, const Attachments &Attached) {
  Out.number(Attached.size());
  for (auto [Kind, Node] : Attached)
    Out.number(kind(Kind)).number(node(Node));
}

void Tables::writeAttributes(Encoder &Out, AttributeList Attributes) {
  List Items;
  for (unsigned Index : Attributes.indexes()) {
    for (Attribute Each : Attributes.getAttributes(Index)) {
      Encoder &Item = Items.add();
      if (Index == AttributeList::FunctionIndex)
        Item.number(OnFunction);
      else if (Index == AttributeList::ReturnIndex)
        Item.number(OnReturn);
      else
        Item.number(OnParameter).number(Index - AttributeList::FirstArgIndex);
      auto [Entry, IsNew] = AttributeTexts.try_emplace(Each.getRawPointer());
      if (IsNew) {
        StringRef Name = Each.isStringAttribute() ? Each.getKindAsString()
                                                  : Attribute::getNameFromAttrKind(Each.getKindAsEnum());
        Entry->second = {text(escaped(Name)), text(Each.getAsString())};
      }
      Item.number(Entry->second.first).number(Entry->second.second);
    }
  }
  Out.list(Items);
}

void Tables::writeDebugRecords(Encoder &Out, [[maybe_unused]] const Instruction &I) {
  List Records;
#if PASSTRAIL_DEBUG_RECORDS
  for (DbgRecord &Each : I.getDbgRecordRange()) {
    std::string Text = "#dbg_label(";
    SmallVector<const Metadata *, 7> Fields;
    if (auto *Variable = dyn_cast<DbgVariableRecord>(&Each)) {
      Fields = {Variable->getRawLocation(), Variable->getRawVariable(), Variable->getRawExpression()};
      if (Variable->isDbgAssign()) {
        Text = "#dbg_assign(";
        Fields.append(
            {Variable->getRawAssignID(), Variable->getRawAddress(), Variable->getRawAddressExpression()});
      } else if (Variable->isDbgValue()) {
        Text = "#dbg_value(";
      } else {
        bool Declares = Variable->getType() == DbgVariableRecord::LocationType::Declare;
        Text = Declares ? "#dbg_declare(" : "#dbg_declare_value(";
      }
    } else {
      Fields = {cast<DbgLabelRecord>(Each).getRawLabel()};
    }
    for (const Metadata *Field : Fields)
      Text += metadataText(Field) + ", ";
    Records.add().string(Text + metadataText(Each.getDebugLoc().getAsMDNode()) + ")");
  }
#endif
  Out.list(Records);
}

} // namespace passtrail
