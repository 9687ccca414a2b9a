#include "Identities.h"

#include "Version.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace passtrail {

/// LLVM never frees a node, so tags are reused, but late enough that no stray copy can still hold one.
static constexpr size_t TagQuarantine = 50000;
static constexpr uint32_t TagRadix = 64;

void Record::deleted() {
  if (Table.KeepsBacktraces && What == Kind::Instruction)
    Table.Stacks.note(Number);
  Table.NodesInDoubt |= What == Kind::Global && getValPtr()->isUsedByMetadata();
  Table.Records.erase(getValPtr());
  setValPtr(nullptr);
  if (What == Kind::Global) {
    auto &Global = static_cast<GlobalRecord &>(*this);
    Table.noteName(Global, false);
    Table.queue(Global);
    return;
  }
  if (What == Kind::Instruction)
    Table.Instructions[Number] = nullptr;
  Table.Dead.push_back(this);
  if (Home)
    Home->Contents = 0;
  if (Owner) {
    Owner->BodyTouched = true;
    Table.queue(*Owner);
  }
}

void Record::allUsesReplacedWith(Value *New) {
  if (Table.KeepsBacktraces && What == Kind::Instruction)
    Table.Stacks.note(Number);
  if (What == Kind::Global)
    Table.NodesInDoubt |= getValPtr()->isUsedByMetadata();
  else
    Table.Replacements.push_back({What, Number, New});
  // A global's users can be anywhere in the module.
  if (What == Kind::Global || Table.SuspectsUsers)
    for (const User *U : getValPtr()->users())
      Table.suspect(U);
}

Identities::Identities(LLVMContext &Context)
    : TagKind(Context.getMDKindID("passtrail.tag")), Context(Context) {}

Record &Identities::get(const Value *V) {
  if (Record *Known = find(V))
    return *Known;
  Record *Made = create(const_cast<Value *>(V));
  Records[V] = Made;

  // It may have the address of a deleted value, which its users' fingerprints would not show.
  for (const User *U : V->users())
    suspect(U);
  if (const auto *Block = dyn_cast<BasicBlock>(V); Block && hasTerminator(*Block))
    for (const BasicBlock *Successor : successors(Block))
      for (const PHINode &Phi : Successor->phis())
        suspect(&Phi);
  return *Made;
}

Record *Identities::create(Value *V) {
  if (isa<Instruction>(V))
    return Instructions.emplace_back(new Record(V, *this, Record::Kind::Instruction, Instructions.size()));
  if (isa<BasicBlock>(V))
    return new BlockRecord(V, *this, Record::Kind::Block, NextBlock++);

  auto *F = dyn_cast<Function>(V);
  GlobalRecord *Global = F ? inherit(*F) : nullptr;
  if (!Global) {
    Global = new GlobalRecord(V, *this, Record::Kind::Global, NextGlobal++);
    Global->Rank = NextRank++;
  }
  OrderInDoubt = true;
  noteName(*Global, V->hasName());
  queue(*Global);
  return Global;
}

/// To change a signature, passes move the body into a new function. To a user it is the same function.
GlobalRecord *Identities::inherit(Function &Heir) {
  Record *Entry = Heir.empty() ? nullptr : find(&Heir.front());
  GlobalRecord *Former = Entry ? Entry->Owner : nullptr;
  if (!Former || Former->Gone)
    return nullptr;
  if (Value *Old = Former->value()) {
    if (!cast<Function>(Old)->empty())
      return nullptr;
    NodesInDoubt |= Old->isUsedByMetadata();
    Records.erase(Old);
  }
  Former->rebind(&Heir);
  Former->BodyTouched = true;
  return Former;
}

void Identities::suspect(const Value *User) {
  Record *Known = isa<Instruction>(User) ? find(User) : nullptr;
  if (!Known || !Known->Owner)
    return;
  Known->Fingerprint = Known->Home->Contents = 0;
  Known->Owner->BodyTouched = true;
  queue(*Known->Owner);
}

void Identities::suspectAll() {
  for (const auto &[V, Known] : Records) {
    Known->Fingerprint = 0;
    suspect(V);
  }
}

DenseMap<Id, Instruction *> Identities::instructionsById() const {
  DenseMap<Id, Instruction *> Found;
  for (const auto &[V, Known] : Records)
    if (Known->What == Record::Kind::Instruction)
      Found[Known->Number] = cast<Instruction>(Known->value());
  return Found;
}

void Identities::queue(GlobalRecord &Global) {
  if (!std::exchange(Global.Queued, true))
    Queue.push_back(&Global);
}

void Identities::noteName(GlobalRecord &Global, bool Named) {
  NamedGlobals += Named;
  NamedGlobals -= std::exchange(Global.Named, Named);
}

std::optional<Id> Identities::giveTag(Record &Instruction, const MDNode *Carried) {
  if (SpareTags.size() > TagQuarantine) {
    Instruction.Tag = SpareTags.front();
    SpareTags.pop_front();
  } else {
    // A distinct node would be duplicated with a function that is cloned. The number is one level down,
    // because mergefunc compares the constants in attachments, and does not look into nested nodes. It has
    // two digits, which tags share, so that a tag costs one node.
    uint32_t Number = NextTag++;
    Instruction.Tag = MDTuple::get(Context, {digit(Number / TagRadix), digit(Number % TagRadix)});
  }
  Tags[Instruction.Tag] = Instruction.Number;
  auto Origin = Carried ? Tags.find(Carried) : Tags.end();
  return Origin == Tags.end() ? std::nullopt : std::optional(Origin->second);
}

MDNode *Identities::digit(uint32_t Value) {
  while (Digits.size() <= Value) {
    Metadata *Number = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), Digits.size()));
    Digits.push_back(MDTuple::get(Context, {Number}));
  }
  return Digits[Value];
}

void Identities::endStep() {
  for (Record *Gone : Dead) {
    if (Gone->Tag) {
      Tags.erase(Gone->Tag);
      SpareTags.push_back(Gone->Tag);
    }
    delete Gone;
  }
  Dead.clear();
  Replacements.clear();
}

} // namespace passtrail
