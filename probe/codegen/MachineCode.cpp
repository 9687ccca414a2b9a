#include "MachineCode.h"

#include "Version.h"

#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace passtrail {

/// The highest of the assembly printer's comment flags. Targets use the lowest five.
static constexpr uint8_t SeenBefore = 0x80;

static void addOperand(Hasher &Hash, const MachineOperand &Operand, const MachineRegisterInfo &Registers) {
  if (Operand.isReg()) {
    Register Which = Operand.getReg();
    Hash.add(uint64_t{Which.id()} << 32 | Operand.getSubReg() << 8 | Operand.isDef() << 7 |
             Operand.isKill() << 6 | Operand.isDead() << 5 | Operand.isUndef() << 4 |
             Operand.isImplicit() << 3 | Operand.isTied() << 2 |
             (Which.isPhysical() && Operand.isRenamable()));
    if (Which.isVirtual() && Operand.isDef())
      Hash.add(Registers.getRegClassOrRegBank(Which).getOpaqueValue());
  } else if (Operand.isImm()) {
    Hash.add(1).add(Operand.getImm());
  } else if (Operand.isMBB()) {
    Hash.add(Operand.getMBB()).add(Operand.getMBB()->getNumber());
  } else if (Operand.isRegMask()) {
    Hash.add(Operand.getRegMask());
  } else {
    Hash.add(hash_value(Operand));
  }
}

static uint64_t fingerprint(const MachineInstr &MI, const MachineRegisterInfo &Registers) {
  Hasher Hash;
  Hash.add(uint64_t{MI.getOpcode()} << 32 | MI.getFlags()).add(MI.getDebugLoc().getAsMDNode());
  for (const MachineOperand &Operand : MI.operands())
    addOperand(Hash, Operand, Registers);
  for (const MachineMemOperand *Operand : MI.memoperands())
    Hash.add(Operand).add(Operand->getOpaqueValue()).add(Operand->getFlags());
  return Hash.value();
}

/// All that is sent of a block but its instructions.
static uint64_t fingerprint(const MachineBasicBlock &Block) {
  Hasher Hash;
  Hash.add(&Block).add(Block.getNumber()).add(Block.getAlignment().value());
  for (auto Next = Block.succ_begin(); Next != Block.succ_end(); ++Next)
    Hash.add(*Next).add(Block.getSuccProbability(Next).getNumerator());
  return Hash.value();
}

/// Most passes change nothing, and this shows that with no look-up.
static uint64_t fingerprint(const MachineFunction &MF) {
  Hasher Hash;
  for (const MachineBasicBlock &Block : MF) {
    Hash.add(fingerprint(Block));
    for (const MachineInstr &MI : Block.instrs())
      if (!MI.isDebugInstr())
        Hash.add(&MI).add(fingerprint(MI, MF.getRegInfo()));
  }
  return Hash.value();
}

bool MachineCode::diff(MachineFunction &MF, Encoder &Out) {
  bool IsFirst = Instructions.empty();
  if ((IsFirst && MF.empty()) || !renew(SentCode, fingerprint(MF)))
    return false;
  ++Epoch;
  Shared.Slots.incorporateFunction(MF.getFunction());
  renewBlocks(MF);
  List Changed, Removed, NewBlocks, Order;
  Hasher Edges;
  for (MachineBasicBlock &Block : MF) {
    diffBlock(Block, Changed, Removed, NewBlocks);
    Order.add().number(Blocks[&Block].Number);
    Edges.add(Blocks[&Block].Number).add(Block.succ_size());
    for (const MachineBasicBlock *Next : Block.successors())
      Edges.add(Next);
  }
  // Equal traces have equal bytes, so nothing may be sent in the order of addresses.
  std::vector<std::pair<Id, const MachineInstr *>> Gone;
  for (const auto &[Address, Entry] : Instructions)
    if (Entry.Seen != Epoch)
      Gone.emplace_back(Entry.Number, Address);
  llvm::sort(Gone);
  for (auto [Number, Address] : Gone) {
    Removed.add().number(Number);
    Instructions.erase(Address);
  }

  auto IsNew = [](uint64_t &Sent, const List &Items) {
    return renew(Sent, Hasher().text(Encoder().list(Items).bytes()).value());
  };
  bool NewOrder = IsNew(SentOrder, Order);
  bool NewEdges = renew(SentEdges, Edges.value());
  List Loops = NewEdges && !MF.empty() ? describeLoops(MF) : List();
  bool NewLoops = NewEdges && IsNew(SentLoops, Loops);
  Out.number(Shared.Ids.id(&MF.getFunction())).list(Changed).list(Removed).list(NewBlocks);
  Out.maybeList(NewOrder, Order).maybeList(NewLoops, Loops);
  Out.maybeList(IsFirst, IsFirst ? describeAccesses(MF.getFunction()) : List());
  return true;
}

/// A new block at a freed address passes for the old one only if both were made for one IR block.
void MachineCode::renewBlocks(const MachineFunction &MF) {
  for (const MachineBasicBlock &Block : MF) {
    Known &Entry = Blocks[&Block];
    if (!Entry.Seen || Entry.Seen + 1 != Epoch || Entry.Origin != Block.getBasicBlock())
      Entry = {NextBlock++, 0, 0, Block.getBasicBlock()};
    Entry.Seen = Epoch;
  }
}

void MachineCode::diffBlock(MachineBasicBlock &Block, List &Changed, List &Removed, List &NewBlocks) {
  List Members, Successors;
  for (MachineInstr &MI : Block.instrs()) {
    if (MI.isDebugInstr())
      continue;
    Known &Entry = Instructions[&MI];
    uint64_t Now = fingerprint(MI, Block.getParent()->getRegInfo());
    if (!Entry.Seen || !(MI.getAsmPrinterFlags() & SeenBefore)) {
      // Passes often build an instruction again just as it was, and then it counts as the old one.
      if (Entry.Seen && Entry.Fingerprint != Now)
        Removed.add().number(Entry.Number);
      if (Entry.Fingerprint != Now)
        Entry.Number = NextInstruction++;
      MI.setAsmPrinterFlag(SeenBefore);
    }
    Entry.Seen = Epoch;
    if (renew(Entry.Fingerprint, Now))
      writeInstruction(Changed.add(), MI, Entry.Number);
    Members.add().number(Entry.Number);
  }
  for (auto Next = Block.succ_begin(); Next != Block.succ_end(); ++Next) {
    Encoder &Edge = Successors.add().number(Blocks.lookup(*Next).Number);
    if (Edge.some(Block.hasSuccessorProbabilities()))
      Edge.number(Block.getSuccProbability(Next).getNumerator());
  }

  Known &Entry = Blocks[&Block];
  const Record *Origin = Block.getBasicBlock() ? Shared.Ids.find(Block.getBasicBlock()) : nullptr;
  Encoder Out;
  Out.number(Entry.Number).number(static_cast<uint32_t>(Block.getNumber()));
  Out.maybe(Origin ? std::optional(Origin->Number) : std::nullopt).number(Block.getAlignment().value());
  Out.list(Members).list(Successors);
  if (renew(Entry.Fingerprint, Hasher().text(Out.bytes()).value()))
    NewBlocks.add().raw(Out.bytes());
}

static uint32_t traitsOf(const MachineInstr &MI) {
  enum TraitBit : uint8_t { Loads, Stores, Calls, Chooses, EmitsNothing, InBundle, Unpredictable };
  if (MI.isBundle())
    return 1 << EmitsNothing;
  const auto Alone = MachineInstr::IgnoreBundle;
  uint32_t Bits = MI.mayLoad(Alone) << Loads | MI.mayStore(Alone) << Stores | MI.isCall(Alone) << Calls |
                  (MI.isConditionalBranch(Alone) || MI.isIndirectBranch(Alone)) << Chooses |
                  MI.isMetaInstruction() << EmitsNothing | MI.isInsideBundle() << InBundle;
#if PASSTRAIL_UNPREDICTABLE_MACHINE_FLAG
  Bits |= MI.getFlag(MachineInstr::Unpredictable) << Unpredictable;
#endif
  return Bits;
}

void MachineCode::writeInstruction(Encoder &Out, const MachineInstr &MI, Id Number) {
  const MachineFunction &MF = *MI.getMF();
  const TargetInstrInfo *Opcodes = MF.getSubtarget().getInstrInfo();
  SmallString<256> Text;
  raw_svector_ostream OS(Text);
  MI.print(OS, Shared.Slots, /*IsStandalone=*/false, /*SkipOpers=*/false, /*SkipDebugLoc=*/true,
           /*AddNewLine=*/false, Opcodes);
  StringRef Operation = MI.memoperands_empty() ? Text.str() : Text.str().split(" :: (").first;
  Out.number(Number).string(asUtf8(Operation)).number(Shared.Table.text(Opcodes->getName(MI.getOpcode())));

  const MDNode *Location = MI.getDebugLoc().getAsMDNode();
  Out.number(traitsOf(MI)).maybe(Location ? std::optional(Shared.Table.node(Location)) : std::nullopt);
  // A bundle repeats the memory operands of its members.
  auto Memory = MI.isBundle() ? ArrayRef<MachineMemOperand *>() : MI.memoperands();
  Out.number(Memory.size());
  for (const MachineMemOperand *Operand : Memory)
    writeMemoryOperand(Out, *Operand, MF);
}

void MachineCode::writeMemoryOperand(Encoder &Out, const MachineMemOperand &Operand,
                                     const MachineFunction &MF) {
  // Its metadata goes by id, so the text is that of a copy without any.
  MachineMemOperand Bare(Operand.getPointerInfo(), Operand.getFlags(), Operand.getMemoryType(),
                         Operand.getBaseAlign(), AAMDNodes(), nullptr, Operand.getSyncScopeID(),
                         Operand.getSuccessOrdering(), Operand.getFailureOrdering());
  SmallString<128> Text;
  raw_svector_ostream OS(Text);
  SmallVector<StringRef, 0> ScopeNames;
  Bare.print(OS, Shared.Slots, ScopeNames, MF.getFunction().getContext(), &MF.getFrameInfo(),
             MF.getSubtarget().getInstrInfo());
  Out.number(MemoryOperands.try_emplace(&Operand, MemoryOperands.size()).first->second).string(asUtf8(Text));
  Out.number(Operand.isLoad()).number(Operand.isStore());
  Out.number(Operand.isNonTemporal()).number(Operand.isInvariant());

  const Value *Pointer = Operand.getValue();
  if (const auto *Slot = dyn_cast_or_null<FixedStackPseudoSourceValue>(Operand.getPseudoValue()))
    Pointer = MF.getFrameInfo().getObjectAllocation(Slot->getFrameIndex());
  Out.number(Pointer || Operand.getPseudoValue());
  LLT Moved = Operand.getMemoryType();
  uint64_t Size = Moved.isValid() ? Moved.getSizeInBytes().getKnownMinValue() : 0;
  if (Out.some(Pointer))
    writeExtent(Out, Pointer, Operand.getOffset(), Size, MF.getDataLayout());

  AAMDNodes Alias = Operand.getAAInfo();
  const std::pair<StringRef, const MDNode *> Kinds[] = {{"tbaa", Alias.TBAA},
                                                        {"alias.scope", Alias.Scope},
                                                        {"noalias", Alias.NoAlias},
                                                        {"range", Operand.getRanges()}};
  List Attached;
  for (auto [Kind, Node] : Kinds)
    if (Node)
      Attached.add().number(Shared.Table.text(Kind)).number(Shared.Table.node(Node));
  Out.list(Attached);
}

void MachineCode::writeExtent(Encoder &Out, const Value *Pointer, int64_t Offset, uint64_t Size,
                              const DataLayout &Layout) {
  if (Pointer->getType()->isPointerTy()) {
    APInt Stripped(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
    Pointer = Pointer->stripAndAccumulateConstantOffsets(Layout, Stripped, /*AllowNonInbounds=*/true);
    Offset = static_cast<int64_t>(Offset + Stripped.sextOrTrunc(64).getZExtValue());
  }
  Out.number(Bases.try_emplace(Pointer, Bases.size()).first->second).signedNumber(Offset).number(Size);
}

/// The memory that the IR's instructions touch, in the terms of the memory operands.
List MachineCode::describeAccesses(const Function &F) {
  const DataLayout &Layout = F.getParent()->getDataLayout();
  List Accesses;
  for (const Instruction &I : instructions(F)) {
    auto Add = [&](const Value *Pointer, uint64_t Size, bool Reads, bool Writes) {
      if (const Record *Access = Pointer ? Shared.Ids.find(&I) : nullptr)
        writeExtent(Accesses.add().number(Access->Number).number(Reads).number(Writes), Pointer, 0, Size,
                    Layout);
    };
    auto SizeOf = [&](const Value *V) { return Layout.getTypeStoreSize(V->getType()).getKnownMinValue(); };
    if (const auto *Load = dyn_cast<LoadInst>(&I)) {
      Add(Load->getPointerOperand(), SizeOf(Load), true, false);
    } else if (const auto *Store = dyn_cast<StoreInst>(&I)) {
      Add(Store->getPointerOperand(), SizeOf(Store->getValueOperand()), false, true);
    } else if (isa<AtomicRMWInst>(I) || isa<AtomicCmpXchgInst>(I)) {
      Add(I.getOperand(0), SizeOf(I.getOperand(1)), true, true);
    } else if (const auto *Move = dyn_cast<MemIntrinsic>(&I)) {
      // A move of unknown length becomes a call or a string instruction, which has no memory operand.
      const auto *Length = dyn_cast<ConstantInt>(Move->getLength());
      if (Length)
        Add(Move->getRawDest(), Length->getLimitedValue(INT64_MAX), false, true);
      if (const auto *Copy = dyn_cast<MemTransferInst>(Move); Copy && Length)
        Add(Copy->getRawSource(), Length->getLimitedValue(INT64_MAX), true, false);
    } else if (const auto *Call = dyn_cast<IntrinsicInst>(&I)) {
      if (Call->getIntrinsicID() == Intrinsic::masked_load || Call->getIntrinsicID() == Intrinsic::vp_load)
        Add(Call->getArgOperand(0), SizeOf(Call), true, false);
      if (Call->getIntrinsicID() == Intrinsic::masked_store || Call->getIntrinsicID() == Intrinsic::vp_store)
        Add(Call->getArgOperand(1), SizeOf(Call->getArgOperand(0)), false, true);
    }
  }
  return Accesses;
}

/// Before LLVM 18 only the pipeliner looks for a loop's ID, and it looks here.
static const MDNode *loopIdOf(MachineLoop &L) {
#if PASSTRAIL_MACHINE_LOOP_ID
  return L.getLoopID();
#else
  const MachineBasicBlock *Latch = L.getLoopLatch();
  const BasicBlock *Origin = Latch ? Latch->getBasicBlock() : nullptr;
  return Origin && Origin->getTerminator() ? Origin->getTerminator()->getMetadata(LLVMContext::MD_loop)
                                           : nullptr;
#endif
}

List MachineCode::describeLoops(MachineFunction &MF) {
  List Out;
  if (MF.size() == 1 && MF.front().succ_empty())
    return Out;
  DomTreeBase<MachineBasicBlock> Dominators;
  Dominators.recalculate(MF);
  LoopInfoBase<MachineBasicBlock, MachineLoop> Info;
  Info.analyze(Dominators);
  DenseMap<const MachineLoop *, Id> Places;
  for (MachineLoop *L : Info.getLoopsInPreorder()) {
    Places.try_emplace(L, Places.size());
    List Own, Latches;
    for (const MachineBasicBlock *Block : L->blocks()) {
      if (Info.getLoopFor(Block) == L)
        Own.add().number(Blocks.lookup(Block).Number);
      if (L->isLoopLatch(Block))
        Latches.add().number(Blocks.lookup(Block).Number);
    }
    const MachineLoop *Parent = L->getParentLoop();
    const MDNode *LoopId = loopIdOf(*L);
    Encoder &Item = Out.add().number(Blocks.lookup(L->getHeader()).Number);
    Item.maybe(Parent ? std::optional(Places.lookup(Parent)) : std::nullopt).list(Own).list(Latches);
    Item.maybe(LoopId ? std::optional(Shared.Table.node(LoopId)) : std::nullopt);
  }
  return Out;
}

} // namespace passtrail
