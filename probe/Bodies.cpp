#include "Bodies.h"

#include "Version.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace passtrail {

static constexpr size_t BlocksOfALargeFunction = 40;

/// Folds a block's instructions into its two fingerprints.
class BlockHasher {
public:
  explicit BlockHasher(const BasicBlock &Block) {
    Structure.add(reinterpret_cast<uintptr_t>(&Block) | Block.hasName());
  }
  void addStructure(const Instruction &I, uint64_t Own) {
    Structure.add(Own + reinterpret_cast<uintptr_t>(&I));
  }
  void addAttachments(uint64_t Own, const MDNode *Tag) {
    Attached.add(Own ^ reinterpret_cast<uintptr_t>(Tag));
  }
  uint64_t structure() const { return Structure.value(); }
  uint64_t contents() const { return Hasher().add(Structure.value()).add(Attached.value()).value(); }

private:
  Hasher Structure, Attached;
};

static uint64_t namesIn(const BasicBlock &Block) {
  Hasher Names;
  if (Block.hasName())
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

/// A nest's blocks, and those outside it whose branches and phis a pass on any of its loops may rewrite.
static void addSurroundings(const Loop &Nest, SmallVectorImpl<BasicBlock *> &Blocks) {
  SmallVector<BasicBlock *, 4> Exits;
  Nest.getUniqueExitBlocks(Exits);
  append_range(Blocks, Nest.blocks());
  append_range(Blocks, Exits);
  for (BasicBlock *Exit : Exits)
    append_range(Blocks, successors(Exit));
  if (BasicBlock *Preheader = Nest.getLoopPreheader())
    append_range(Blocks, predecessors(Preheader));
}

bool Bodies::isAsItWas(const GlobalRecord &Global, const Function &F) {
  if (Global.BodyTouched)
    return false;
  Hasher Body;
  for (const BasicBlock &Block : F)
    Body.add(contents(Block));
  return Body.value() == Global.BodyFingerprint;
}

bool Bodies::beginLoopPass(const Loop &L, LoopAnalyses OfPass) {
  InLoopPass = &Ids.global(L.getHeader()->getParent());
  NearLoop.clear();
  if (InLoopPass->Blocks.size() < BlocksOfALargeFunction)
    return false;
  L.getExitBlocks(NearLoop);
  append_range(NearLoop, L.blocks());
  for (const Loop *Around = &L; Around; Around = Around->getParentLoop())
    if (BasicBlock *Preheader = Around->getLoopPreheader())
      NearLoop.push_back(Preheader);
  if (InLoopPass->SentLoops.size() < VeryManyLoops || !OfPass.Info)
    return true;
  Borrowed = OfPass;
  const Loop &Nest = *L.getOutermostLoop();
  SkipsFarBlocks = Ids.SuspectsUsers = Nest.getNumBlocks() < BlocksOfALargeFunction;
  if (SkipsFarBlocks)
    addSurroundings(Nest, NearLoop);
  return true;
}

void Bodies::endLoopPass() {
  InLoopPass = nullptr;
  Borrowed = {};
  SkipsFarBlocks = Ids.SuspectsUsers = false;
}

bool Bodies::loopIsAsItWas() {
  if (!InLoopPass || NearLoop.empty() || InLoopPass->BodyTouched || !Ids.Replacements.empty())
    return false;
  ++Epoch;
  return all_of(NearLoop, [&](const BasicBlock *Block) {
    auto *Known = static_cast<BlockRecord *>(Ids.find(Block));
    return Known && (std::exchange(Known->Near, Epoch) == Epoch || Known->Contents == contents(*Block));
  });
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
  }
  Global.BodyFingerprint = Body.value();
  Delta.NewOrder = renew(Global.SentOrder, Order.value());
  if (Delta.NewOrder)
    for (const BlockRecord *Known : Global.Blocks)
      Delta.Order.add().number(Known->Number);

  bool NewEdges = renew(Global.SentEdges, Edges.value());
  if (Delta.empty() || (Global.SentLoops.empty() && !(NewEdges && goesBack(F))))
    return;
  bool AfterLoopPass = &Global == InLoopPass;
  Delta.Loops =
      LoopFacts.describe(Global, Edges.value(), AfterLoopPass, AfterLoopPass ? Borrowed : LoopAnalyses());
}

uint64_t Bodies::contents(const BasicBlock &Block) {
  BlockHasher Hash(Block);
  for (const Instruction &I : Block) {
    MDNode *Tag = nullptr;
    uint64_t Attached = Prints.attachments(I, Tag);
    Hash.addAttachments(Attached, Tag);
    Hash.addStructure(I, Prints.structure(I));
  }
  return Hash.contents();
}

uint64_t Bodies::structure(const BasicBlock &Block) {
  BlockHasher Hash(Block);
  for (const Instruction &I : Block)
    Hash.addStructure(I, Prints.structure(I));
  return Hash.structure();
}

/// Says whether the step is a loop pass in a function of many loops, where only these blocks are read in
/// full.
bool Bodies::markNearBlocks(const GlobalRecord &Global) {
  if (&Global != InLoopPass || NearLoop.empty() || Global.SentLoops.size() < ManyLoops)
    return false;
  for (const BasicBlock *Block : NearLoop)
    if (Record *Known = Ids.find(Block); Known && Known->What == Record::Kind::Block)
      static_cast<BlockRecord *>(Known)->Near = Epoch;
  return true;
}

void Bodies::renewBlocks(GlobalRecord &Global, const Function &F) {
  std::vector<BlockRecord *> Old = std::exchange(Global.Blocks, {});
  Global.Blocks.reserve(Old.size());
  bool Skims = markNearBlocks(Global);
  bool Skips = Skims && SkipsFarBlocks;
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
    if (Skims && Known.Near != Epoch && Known.Contents && (Skips || Known.Structure == structure(Block)))
      continue;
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
  if (!Skips || !reachesFarBlocks(Global))
    return;
  for (BlockRecord *Known : Global.Blocks)
    if (const auto &Block = *cast<BasicBlock>(Known->value());
        !Known->Contents || Known->Structure != structure(Block))
      renewMembers(*Known, Block);
}

/// Whether the blocks that were read show that an instruction came or went in one that was not.
bool Bodies::reachesFarBlocks(const GlobalRecord &Global) const {
  auto WentFar = [&](const Record *Known) { return Known->value() && Known->Seen != Epoch; };
  auto IsUnplaced = [&](const Value *Operand) {
    const Record *Known = Ids.find(Operand);
    return isa<Instruction>(Operand) && !(Known && Known->Owner);
  };
  auto UsesUnplaced = [&](const Instruction &I) { return any_of(I.operand_values(), IsUnplaced); };
  auto IsInDoubt = [&](const BlockRecord *Known) {
    return !Known->Contents &&
           (Known->Read != Epoch || any_of(*cast<BasicBlock>(Known->value()), UsesUnplaced));
  };
  return any_of(Global.Displaced, WentFar) || any_of(Global.Blocks, IsInDoubt);
}

void Bodies::renewMembers(BlockRecord &Known, const BasicBlock &Block) {
  std::vector<Record *> &Old = Known.Owner->Displaced;
  size_t Guess = Old.size();
  append_range(Old, Known.Members);
  Known.Members.clear();
  Known.Contents = 0;
  Known.Read = Epoch;
  for (const Instruction &I : Block) {
    while (Guess < Old.size() && !Old[Guess]->value())
      ++Guess;
    Record &Member = Guess < Old.size() && Old[Guess]->value() == &I ? *Old[Guess++] : Ids.get(&I);
    if (Member.Owner != Known.Owner)
      adopt(*Known.Owner, Member);
    else if (SkipsFarBlocks && Member.Home && Member.Home != &Known)
      Member.Home->Contents = 0;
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
  BlockHasher Hash(Block);
  Hasher Ways;
  Out.number(Known.Number).string(printedName(Block.getName())).number(Known.Members.size());
  for (Record *Member : Known.Members) {
    Out.number(Member->Number);
    diffInstruction(*Member, Hash, Delta);
  }
  Out.number(succ_size(&Block));
  Known.Successors.clear();
  for (const BasicBlock *Successor : successors(&Block)) {
    Id Number = Ids.id(Successor);
    Out.number(Number);
    Ways.add(Number);
    Known.Successors.push_back(Number);
  }
  Known.Contents = Hash.contents();
  Known.Structure = Hash.structure();
  Known.Ways = Ways.value();
  if (renew(Known.Sent, Hasher().text(Out.bytes()).value()))
    Delta.Blocks.add().raw(Out.bytes());
}

void Bodies::diffInstruction(Record &Known, BlockHasher &Block, BodyDelta &Delta) {
  const auto &I = *cast<Instruction>(Known.value());
  MDNode *Carried = nullptr;
  uint64_t Attached = Prints.attachments(I, Carried);
  uint64_t Structure = Prints.structure(I);
  if (!Known.Tag)
    if (std::optional<Id> Origin = Ids.giveTag(Known, Carried))
      Origins.add().number(Known.Number).number(*Origin);
  MDNode *Tag = canBeTagged(I, Carried) ? Known.Tag : nullptr;
  if (Tag != Carried)
    cast<Instruction>(Known.value())->setMetadata(Ids.TagKind, Tag);
  Block.addStructure(I, Structure);
  Block.addAttachments(Attached, Tag);
  StringRef Name = I.hasName() ? I.getName() : "";
  if (!renew(Known.Fingerprint, Hasher().add(Structure).add(Attached).text(Name).value()))
    return;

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
