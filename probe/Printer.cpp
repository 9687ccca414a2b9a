#include "Printer.h"

#include "Fingerprints.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace passtrail {

/// How a value whose name begins with \x01 prints after its sigil.
static constexpr StringLiteral StandInPrefix = "\"\\01passtrail.";

static std::string standInName(char Letter, Id Number) {
  return std::string("\x01passtrail.") + Letter + std::to_string(Number);
}

static bool isNameCharacter(char C) { return isAlnum(C) || C == '-' || C == '.' || C == '_'; }

namespace {
/// Clang tells the context to discard the names of local values.
class KeepNames {
public:
  explicit KeepNames(LLVMContext &Context) : Context(Context), Discard(Context.shouldDiscardValueNames()) {
    Context.setDiscardValueNames(false);
  }
  KeepNames(const KeepNames &) = delete;
  KeepNames &operator=(const KeepNames &) = delete;
  ~KeepNames() { Context.setDiscardValueNames(Discard); }

private:
  LLVMContext &Context;
  bool Discard;
};
} // namespace

std::string hole(char Letter, Id Number) {
  return std::string{'\x01', Letter} + std::to_string(Number) + ';';
}

std::string escaped(StringRef Text) {
  std::string Result;
  raw_string_ostream OS(Result);
  printEscapedString(Text, OS);
  return Result;
}

std::string printedName(StringRef Name) {
  if (Name.empty() || (!isDigit(Name.front()) && all_of(Name, isNameCharacter)))
    return Name.str();
  return '"' + escaped(Name) + '"';
}

std::string printedKind(StringRef Name) {
  std::string Result;
  for (char C : Name) {
    if ((isNameCharacter(C) || C == '$') && !(Result.empty() && isDigit(C)))
      Result += C;
    else
      Result += '\\' + toHex(StringRef(&C, 1));
  }
  return Result;
}

Printer::Printer(const Module &M, Identities &Ids)
    : Ids(Ids), Scratch(new Module("scratch", M.getContext())) {
  Scratch->setDataLayout(M.getDataLayout());
}

std::string Printer::shape(const Instruction &I, StringRef Group) {
  LLVMContext &Context = I.getContext();
  KeepNames Names(Context);
  noteType(I.getType());
  if (const auto *Offset = dyn_cast<GetElementPtrInst>(&I))
    noteType(Offset->getSourceElementType());
  if (const auto *Slot = dyn_cast<AllocaInst>(&I))
    noteType(Slot->getAllocatedType());
  if (const auto *Call = dyn_cast<CallBase>(&I))
    noteTypes(Call->getAttributes());
  for (const Value *Operand : I.operand_values())
    noteType(Operand->getType());

  auto *Signature = FunctionType::get(Type::getVoidTy(Context), I.getFunction()->isVarArg());
  Function *Host = Function::Create(Signature, GlobalValue::ExternalLinkage, "host", Scratch);
  BasicBlock *Entry = BasicBlock::Create(Context, "entry", Host);
  Instruction *Copy = I.clone();
  Attachments Attached;
  Copy->getAllMetadata(Attached);
  for (auto [Kind, Node] : Attached)
    Copy->setMetadata(Kind, nullptr);
  Copy->insertInto(Entry, Entry->end());

  Id Next = 0;
  std::vector<unique_value> Values;
  auto Block = [&] { return BasicBlock::Create(Context, standInName('o', Next++), Host); };
  auto Replace = [&](Use &Operand) {
    if (staysInShape(I, Operand.get())) {
      noteConstant(cast<Constant>(Operand.get()));
      ++Next;
    } else if (isa<BasicBlock>(Operand.get())) {
      Operand.set(Block());
    } else {
      Operand.set(Values.emplace_back(new Argument(Operand->getType(), standInName('o', Next++))).get());
    }
  };
  if (auto *Switch = dyn_cast<SwitchInst>(Copy)) {
    Replace(Switch->getOperandUse(0));
    for (unsigned Index = 0; Index < Switch->getNumSuccessors(); ++Index)
      Switch->setSuccessor(Index, Block());
  } else {
    for_each(Copy->operands(), Replace);
  }
  if (auto *Phi = dyn_cast<PHINode>(Copy))
    for (unsigned Index = 0; Index < Phi->getNumIncomingValues(); ++Index)
      Phi->setIncomingBlock(Index, Block());

  std::string Text = capture([&](raw_ostream &OS) { Copy->print(OS); }, Group);
  Host->eraseFromParent();
  return (I.getType()->isVoidTy() ? StringRef(Text) : StringRef(Text).split('=').second).ltrim().str();
}

GlobalValue *Printer::standIn(const GlobalValue &G) {
  std::string Name = standInName('g', Ids.id(&G));
  Type *Held = G.getValueType();
  auto *First = G.getNumOperands() ? cast<Constant>(G.getOperand(0)) : nullptr;
  if (const auto *Variable = dyn_cast<GlobalVariable>(&G)) {
    auto *Copy = new GlobalVariable(*Scratch, Held, Variable->isConstant(), G.getLinkage(), First, Name,
                                    nullptr, G.getThreadLocalMode(), G.getAddressSpace());
    Copy->copyAttributesFrom(Variable);
    return Copy;
  }
  if (const auto *Alias = dyn_cast<GlobalAlias>(&G)) {
    auto *Copy = GlobalAlias::create(Held, G.getAddressSpace(), G.getLinkage(), Name, First, Scratch);
    Copy->copyAttributesFrom(Alias);
    return Copy;
  }
  if (const auto *Indirect = dyn_cast<GlobalIFunc>(&G)) {
    auto *Copy = GlobalIFunc::create(Held, G.getAddressSpace(), G.getLinkage(), Name, First, Scratch);
    Copy->copyAttributesFrom(Indirect);
    return Copy;
  }
  const auto &F = cast<Function>(G);
  Function *Copy = Function::Create(F.getFunctionType(), G.getLinkage(), G.getAddressSpace(), Name, Scratch);
  Copy->copyAttributesFrom(&F);
  if (!F.empty()) {
    BasicBlock::Create(G.getContext(), "entry", Copy);
    for (Argument &Parameter : Copy->args())
      Parameter.setName(standInName('a', Parameter.getArgNo()));
  }
  return Copy;
}

std::string Printer::header(const GlobalValue &G, StringRef Group, StringRef Attached) {
  KeepNames Names(G.getContext());
  noteType(G.getValueType());
  if (const auto *F = dyn_cast<Function>(&G))
    noteTypes(F->getAttributes());
  for (const Value *Operand : G.operand_values())
    noteConstant(cast<Constant>(Operand));

  GlobalValue *Copy = standIn(G);
  if (auto *Object = dyn_cast<GlobalObject>(Copy); Object && G.hasComdat())
    Object->setComdat(Scratch->getOrInsertComdat(G.getComdat()->getName()));
  std::string Text = capture([&](raw_ostream &OS) { Copy->print(OS); }, Group);
  Copy->eraseFromParent();
  Scratch->getComdatSymbolTable().clear();

  StringRef Line, Rest = Text;
  while ((Line.empty() || Line.front() == ';') && !Rest.empty())
    std::tie(Line, Rest) = Rest.split('\n');
  if (Line.consume_front("declare"))
    return ("declare" + Attached + Line).str();
  Line.consume_back(" {");
  // A variable's attributes come last, after its attachments.
  bool GroupIsLast = isa<GlobalVariable>(G) && !Group.empty() && Line.consume_back((" " + Group).str());
  return (Line + Attached + (GroupIsLast ? " " + Group.str() : "")).str();
}

std::string Printer::constant(const Value &V) {
  if (const auto *C = dyn_cast<Constant>(&V))
    noteConstant(C);
  return capture([&](raw_ostream &OS) { V.printAsOperand(OS, false, Scratch); });
}

std::string Printer::special(const MDNode &N, function_ref<Id(const MDNode *)> NodeId) {
  for (const MDOperand &Operand : N.operands()) {
    if (const auto *Wrapped = dyn_cast_or_null<ConstantAsMetadata>(Operand.get())) {
      noteConstant(Wrapped->getValue());
    } else if (const auto *Inner = dyn_cast_or_null<MDNode>(Operand.get())) {
      // Without a module, LLVM prints a node as its address.
      std::string Address = "<0x" + utohexstr(reinterpret_cast<uintptr_t>(Inner), true) + ">";
      Holes[Address] = hole('m', NodeId(Inner));
    }
  }
  std::string Text = capture([&](raw_ostream &OS) { N.print(OS); });
  size_t Equals = Text.find(" = ");
  return Equals == std::string::npos ? Text : Text.substr(Equals + 3);
}

const std::string &Printer::type(Type *T) {
  if (!TypeTexts.count(T)) {
    noteType(T);
    TypeTexts[T] = capture([&](raw_ostream &OS) { T->print(OS, false, true); });
  }
  return TypeTexts[T];
}

bool Printer::forgetRenamedTypes() {
  if (all_of(StructNames, [](const auto &Known) { return Known.first->getName() == Known.second; }))
    return false;
  KnownTypes.clear();
  TypeTexts.clear();
  StructNames.clear();
  UnnamedTypes.clear();
  return true;
}

void Printer::noteType(Type *T) {
  if (!KnownTypes.insert(T).second)
    return;
  for (Type *Part : T->subtypes())
    noteType(Part);
  auto *Struct = dyn_cast<StructType>(T);
  if (!Struct || Struct->isLiteral())
    return;
  StructNames.emplace_back(Struct, Struct->getName());
  if (!Struct->hasName())
    UnnamedTypes.push_back(Struct);
  // This capture comes in the middle of the notes for another.
  auto Noted = std::make_tuple(std::exchange(Holes, {}), std::exchange(UnnamedGlobals, {}),
                               std::exchange(BorrowingBlocks, {}));
  NewTypes.add().string(capture([&](raw_ostream &OS) { T->print(OS); }));
  std::tie(Holes, UnnamedGlobals, BorrowingBlocks) = std::move(Noted);
}

void Printer::noteTypes(AttributeList Attributes) {
  for (AttributeSet Set : Attributes)
    for (Attribute Each : Set)
      if (Each.isTypeAttribute() && Each.getValueAsType())
        noteType(Each.getValueAsType());
}

void Printer::noteConstant(const Constant *C) {
  noteType(C->getType());
  if (const auto *G = dyn_cast<GlobalValue>(C)) {
    if (G->hasName())
      Holes["@" + printedName(G->getName())] = hole('g', Ids.id(G));
    else
      UnnamedGlobals.push_back(const_cast<GlobalValue *>(G));
  } else if (const auto *Address = dyn_cast<BlockAddress>(C)) {
    // To number a block takes a walk of its function, so it has a name until the capture is over.
    if (BasicBlock *Block = Address->getBasicBlock(); !Block->hasName()) {
      KeepNames Names(Block->getContext());
      BorrowingBlocks.emplace_back(Block)->setName(standInName('b', Ids.id(Block)));
    }
    std::string Text;
    raw_string_ostream OS(Text);
    Address->printAsOperand(OS, false);
    Holes[Text] = "blockaddress(" + hole('g', Ids.id(Address->getFunction())) + ", " +
                  hole('b', Ids.id(Address->getBasicBlock())) + ")";
  } else {
    if (const auto *Offset = dyn_cast<GEPOperator>(C))
      noteType(Offset->getSourceElementType());
    for (const Value *Operand : C->operand_values())
      noteConstant(cast<Constant>(Operand));
  }
}

std::string Printer::capture(function_ref<void(raw_ostream &)> Print, StringRef Group) {
  // What has no name prints as a number that takes a walk of the module to find, so it borrows one.
  for (size_t Index = 0; Index < UnnamedTypes.size(); ++Index)
    UnnamedTypes[Index]->setName(standInName('t', Index));
  for (GlobalValue *G : UnnamedGlobals)
    G->setName(standInName('g', Ids.id(G)));
  std::string Text;
  raw_string_ostream OS(Text);
  Print(OS);
  for (StructType *Struct : UnnamedTypes)
    Struct->setName("");
  for (GlobalValue *G : UnnamedGlobals)
    G->setName("");
  for (BasicBlock *Block : std::exchange(BorrowingBlocks, {})) {
    KeepNames Names(Block->getContext());
    Block->setName("");
  }

  Text = withHoles(Text, Group);
  UnnamedGlobals.clear();
  Holes.clear();
  return Text;
}

/// The length of the first token. Only the tokens that can become holes or hide them are whole.
static size_t tokenSize(StringRef Text) {
  auto Through = [&](char Last, size_t From) { return std::min(Text.find(Last, From), Text.size() - 1) + 1; };
  if (Text.front() == '"')
    return Through('"', 1);
  if (Text.front() == '@' || Text.front() == '%' || Text.front() == '#')
    return Text.substr(1, 1) == "\"" ? Through('"', 2)
                                     : 1 + Text.drop_front().take_while(isNameCharacter).size();
  if (Text.take_front(3) == "<0x")
    return Through('>', 3);
  if (Text.take_front(13) != "blockaddress(")
    return 1;
  size_t Size = 13;
  while (Size < Text.size() && Text[Size] != ')')
    Size += tokenSize(Text.drop_front(Size));
  return Through(')', Size);
}

std::string Printer::withHoles(StringRef Text, StringRef Group) const {
  std::string Result;
  auto MayBeginToken = [](char C) {
    return C == '"' || C == '@' || C == '%' || C == '#' || C == '<' || C == 'b';
  };
  while (!Text.empty()) {
    if (size_t Plain = find_if(Text, MayBeginToken) - Text.begin()) {
      Result += Text.take_front(Plain);
      Text = Text.drop_front(Plain);
      continue;
    }
    StringRef Token = Text.take_front(tokenSize(Text));
    Text = Text.drop_front(Token.size());
    StringRef Name = Token.drop_front();
    if (Name.empty()) {
      Result += Token;
    } else if (Token.front() == '#') {
      Result += Group;
    } else if (Name.consume_front(StandInPrefix) && Name.size() > 2) {
      StringRef Number = Name.drop_front().drop_back();
      Result +=
          Name.front() == 't' ? "%" + Number.str() : std::string{'\x01', Name.front()} + Number.str() + ';';
    } else {
      auto Found = Holes.find(Token);
      Result += Found == Holes.end() ? Token : StringRef(Found->second);
    }
  }
  return Result;
}

} // namespace passtrail
