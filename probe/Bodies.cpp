#include "Bodies.h"

#include "Version.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace passtrail {

static constexpr size_t BlocksOfALargeFunction = 40;

static uint64_t withTag(uint64_t Fingerprint, const MDNode *Tag) {
  return Fingerprint ^ reinterpret_cast<uintptr_t>(Tag);
}

static uint64_t namesIn(const BasicBlock &Block) {
  Hasher Names;
  Names.text(Block.getName());
  for (const Instruction &I : Block)
    if (I.hasName())
      Names.text(I.getName());
  return Names.value();
}

/// Before LLVM 22, `copyMetadata` from an instruction that has any metadata also copies its missing
/// location over a good one. A tag must not be what makes it do so.
static bool canBeTagged(const Instruction &I, const MDNode *Tag) {
  if (CopyingMetadataKeepsLocation || I.getDebugLoc() || !I.getFunction()->getSubprogram())
    return true;
  Attachments Attached;
  I.getAllMetadata(Attached);
  return Attached.size() > (Tag ? 1U : 0U);
}

bool Bodies::isAsItWas(const GlobalRecord &Global, const Function &F) {
  if (Global.BodyTouched)
    return false;
  Hasher Body;
  for (const BasicBlock &Block : F)
    Body.add(contents(Block));
  return Body.value() == Global.BodyFingerprint;
}

bool Bodies::loopIsAsItWas(const Loop &L) {
  const GlobalRecord &Global = Ids.global(L.getHeader()->getParent());
  if (Global.Blocks.size() < BlocksOfALargeFunction || Global.BodyTouched || !Ids.Replacements.empty())
    return false;
  SmallVector<BasicBlock *, 16> Near;
  L.getUniqueExitBlocks(Near);
  for (const Loop *Around = &L; Around; Around = Around->getParentLoop())
    if (BasicBlock *Preheader = Around->getLoopPreheader())
      Near.push_back(Preheader);
  auto IsAsItWas = [&](const BasicBlock *Block) {
    const Record *Known = Ids.find(Block);
    return Known && static_cast<const BlockRecord *>(Known)->Contents == contents(*Block);
  };
  return all_of(L.blocks(), IsAsItWas) && all_of(Near, IsAsItWas);
}

void Bodies::diff(GlobalRecord &Global, Function &F, BodyDelta &Delta) {
  ++Epoch;
  // All new values get their records first, since a new record casts doubt on the value's users.
  renewBlocks(Global, F);
  listRemoved(Global, Delta.Removed);
  Global.BodyTouched = false;
  Hasher Body, Order, Edges;
  for (BlockRecord *Known : Global.Blocks) {
    if (!Known->Contents)
      diffBlock(*Known, Delta);
    Body.add(Known->Contents);
    Order.add(Known->Number);
    Edges.add(Known->Number).add(Known->Ways);
    Delta.Order.add().number(Known->Number);
  }
  Global.BodyFingerprint = Body.value();
  Delta.NewOrder = renew(Global.SentOrder, Order.value());

  bool NewEdges = renew(Global.SentEdges, Edges.value());
  if (Delta.empty() || !(Global.HasLoops || (NewEdges && goesBack(F))))
    return;
  if (!F.empty())
    Delta.Loops = LoopFacts.describe(F, Edges.value(), AfterLoopPass);
  Global.HasLoops = !Delta.Loops.empty();
  Delta.NewLoops = renew(Global.SentLoops, Hasher().text(Encoder().list(Delta.Loops).bytes()).value());
}

uint64_t Bodies::contents(const BasicBlock &Block) {
  Hasher Contents;
  Contents.add(&Block).add(Block.hasName());
  for (const Instruction &I : Block) {
    MDNode *Tag = nullptr;
    uint64_t Fingerprint = Prints.instruction(I, Tag);
    Contents.add(&I).add(withTag(Fingerprint, Tag));
  }
  return Contents.value();
}

void Bodies::renewBlocks(GlobalRecord &Global, const Function &F) {
  std::vector<BlockRecord *> Old = std::exchange(Global.Blocks, {});
  Global.Blocks.reserve(Old.size());
  size_t Guess = 0;
  for (const BasicBlock &Block : F) {
    bool IsNext = Guess < Old.size() && Old[Guess]->value() == &Block;
    auto &Known = IsNext ? *Old[Guess] : static_cast<BlockRecord &>(Ids.get(&Block));
    if (Known.Owner == &Global) {
      Guess = Known.Index + 1;
    } else {
      if (Known.Owner)
        append_range(Known.Owner->Displaced, Known.Members);
      Known.Members.clear();
      Known.Contents = 0;
      adopt(Global, Known);
    }
    Known.Index = Global.Blocks.size();
    Known.Seen = Epoch;
    Global.Blocks.push_back(&Known);
    if (renew(Known.Fingerprint, namesIn(Block)) || !Known.Contents || Known.Contents != contents(Block))
      renewMembers(Known, Block);
  }
  for (BlockRecord *Known : Old) {
    if (Known->Owner != &Global || Known->Seen == Epoch)
      continue;
    append_range(Global.Displaced, Known->Members);
    Known->Members.clear();
    Known->Owner = nullptr;
  }
}

void Bodies::renewMembers(BlockRecord &Known, const BasicBlock &Block) {
  std::vector<Record *> &Old = Known.Owner->Displaced;
  size_t Guess = Old.size();
  append_range(Old, Known.Members);
  Known.Members.clear();
  Known.Contents = 0;
  for (const Instruction &I : Block) {
    while (Guess < Old.size() && !Old[Guess]->value())
      ++Guess;
    Record &Member = Guess < Old.size() && Old[Guess]->value() == &I ? *Old[Guess++] : Ids.get(&I);
    if (Member.Owner != Known.Owner)
      adopt(*Known.Owner, Member);
    Member.Home = &Known;
    Member.Seen = Epoch;
    Known.Members.push_back(&Member);
  }
}

/// What is new to a function is sent whole. Its former function will find it missing.
void Bodies::adopt(GlobalRecord &Global, Record &Known) {
  if (GlobalRecord *Former = Known.Owner) {
    if (Known.What == Record::Kind::Instruction)
      Former->Emigrants.push_back(Known.Number);
    Former->BodyTouched = true;
    Ids.queue(*Former);
  }
  Known.Owner = &Global;
  Known.Fingerprint = Known.Sent = 0;
}

void Bodies::listRemoved(GlobalRecord &Global, List &Removed) const {
  for (Id Number : std::exchange(Global.Emigrants, {}))
    Removed.add().number(Number);
  for (Record *Known : std::exchange(Global.Displaced, {})) {
    if (Known->Owner != &Global || Known->Seen == Epoch)
      continue;
    Removed.add().number(Known->Number);
    Known->Owner = nullptr;
    Known->Home = nullptr;
  }
}

void Bodies::diffBlock(BlockRecord &Known, BodyDelta &Delta) {
  const auto &Block = *cast<BasicBlock>(Known.value());
  Encoder Out;
  Hasher Contents, Ways;
  Out.number(Known.Number).string(printedName(Block.getName())).number(Known.Members.size());
  Contents.add(&Block).add(Block.hasName());
  for (Record *Member : Known.Members) {
    Out.number(Member->Number);
    Contents.add(Member->value()).add(diffInstruction(*Member, Delta));
  }
  Out.number(succ_size(&Block));
  for (const BasicBlock *Successor : successors(&Block)) {
    Id Number = Ids.id(Successor);
    Out.number(Number);
    Ways.add(Number);
  }
  Known.Contents = Contents.value();
  Known.Ways = Ways.value();
  if (renew(Known.Sent, Hasher().text(Out.bytes()).value()))
    Delta.Blocks.add().raw(Out.bytes());
}

uint64_t Bodies::diffInstruction(Record &Known, BodyDelta &Delta) {
  const auto &I = *cast<Instruction>(Known.value());
  MDNode *Carried = nullptr;
  uint64_t Fingerprint = Prints.instruction(I, Carried);
  if (!Known.Tag)
    if (std::optional<Id> Origin = Ids.giveTag(Known, Carried))
      Origins.add().number(Known.Number).number(*Origin);
  MDNode *Tag = canBeTagged(I, Carried) ? Known.Tag : nullptr;
  if (Tag != Carried)
    cast<Instruction>(Known.value())->setMetadata(Ids.TagKind, Tag);
  if (!renew(Known.Fingerprint,
             I.hasName() ? Hasher().add(Fingerprint).text(I.getName()).value() : Fingerprint))
    return withTag(Fingerprint, Tag);

  Encoder Out;
  Table.writeInstruction(Out, I, Known.Number);
  if (renew(Known.Sent, Hasher().text(Out.bytes()).value()))
    Delta.Instructions.add().raw(Out.bytes());
  // Function passes raise the alignment of the variables that they use, and give attributes to library
  // functions.
  if (I.mayReadOrWriteMemory() || isa<CallBase>(I))
    for (const Value *Operand : I.operand_values())
      if (const auto *G = dyn_cast<GlobalObject>(getUnderlyingObject(Operand)))
        if (isa<GlobalVariable>(G) || G->isDeclaration())
          Ids.queue(Ids.global(G));
  return withTag(Fingerprint, Tag);
}

/// Without an edge to an earlier block there can be no loop.
bool Bodies::goesBack(const Function &F) {
  auto IndexOf = [&](const BasicBlock *Block) { return static_cast<BlockRecord &>(Ids.get(Block)).Index; };
  return any_of(F, [&](const BasicBlock &Block) {
    uint32_t Index = IndexOf(&Block);
    return any_of(successors(&Block), [&](const BasicBlock *Next) { return IndexOf(Next) <= Index; });
  });
}

} // namespace passtrail
