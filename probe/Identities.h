// Gives each instruction, block and global an id that lasts as long as the object.
//
// Addresses are reused, so each value has a record that is a value handle, which LLVM tells of deletion
// and replacement. Each instruction also carries a tag, a node of its own that `clone()` copies, so
// a new instruction names its origin.
#ifndef PASSTRAIL_IDENTITIES_H
#define PASSTRAIL_IDENTITIES_H

#include "Backtraces.h"
#include "Wire.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/ValueHandle.h"
#include <deque>
#include <vector>

namespace passtrail {

class Identities;
struct BlockRecord;
struct GlobalRecord;

struct Record : llvm::CallbackVH {
  enum class Kind : uint8_t { Instruction, Block, Global };

  Record(llvm::Value *V, Identities &Table, Kind What, Id Number)
      : CallbackVH(V), Table(Table), Number(Number), What(What) {}
  Record(const Record &) = delete;
  Record &operator=(const Record &) = delete;
  virtual ~Record() = default;

  /// Null once deleted.
  llvm::Value *value() const { return getValPtr(); }
  void rebind(llvm::Value *V) { setValPtr(V); }
  void deleted() override;
  void allUsesReplacedWith(llvm::Value *New) override;

  Identities &Table;
  /// The function that it was last reported in.
  GlobalRecord *Owner = nullptr;
  /// For an instruction, its block then.
  BlockRecord *Home = nullptr;
  llvm::MDNode *Tag = nullptr;
  /// Of the value in memory; a difference means that it may have changed.
  uint64_t Fingerprint = 0;
  /// Of the bytes last sent for it; a difference means that it has.
  uint64_t Sent = 0;

  Id Number;
  /// When it was last found in its function.
  uint32_t Seen = 0;
  Kind What;
};

struct BlockRecord final : Record {
  using Record::Record;

  /// Its instructions, as last reported.
  std::vector<Record *> Members;
  /// A fingerprint of those, with their tags and without their names. 0 if they are in doubt.
  uint64_t Contents = 0;
  /// The same without their attachments. It counts only while `Contents` is not in doubt.
  uint64_t Structure = 0;
  /// As last reported.
  llvm::SmallVector<Id, 2> Successors;
  /// A fingerprint of those.
  uint64_t Ways = 0;
  /// Its place among its function's blocks.
  uint32_t Index = 0;
  /// When it was last near the loop that a pass had run on.
  uint32_t Near = 0;
  /// When its members were last listed.
  uint32_t Read = 0;
};

struct GlobalRecord final : Record {
  using Record::Record;

  /// As last reported.
  std::vector<BlockRecord *> Blocks;
  /// Within a step: instructions whose block changed or went, and those found in another function.
  std::vector<Record *> Displaced;
  std::vector<Id> Emigrants;
  /// Of the contents of all its blocks.
  uint64_t BodyFingerprint = 0;
  uint64_t InitializerFingerprint = 0;
  uint64_t SentOrder = 0;
  uint64_t SentEdges = 0;
  /// A fingerprint of each loop.
  std::vector<uint64_t> SentLoops;
  /// Grows along each of the module's lists, while the reported order is right.
  uint32_t Rank = 0;
  bool Named = false;
  bool Queued = false;
  bool BodyTouched = false;
  /// Reported as deleted.
  bool Gone = false;
};

struct Replacement {
  Record::Kind What;
  Id Old;
  llvm::WeakTrackingVH New;
};

class Identities {
public:
  explicit Identities(llvm::LLVMContext &Context);

  Record *find(const llvm::Value *V) const { return Records.lookup(V); }
  /// The record of an instruction, block or global, made if need be. A new global is queued.
  Record &get(const llvm::Value *V);
  GlobalRecord &global(const llvm::GlobalValue *G) { return static_cast<GlobalRecord &>(get(G)); }
  Id id(const llvm::Value *V) { return get(V).Number; }
  /// Every block's id is below this.
  Id blockCount() const { return NextBlock; }
  /// Null once it is deleted.
  const Record *instruction(Id Number) const { return Instructions[Number]; }
  /// A search of all instructions, for rare use.
  llvm::DenseMap<Id, llvm::Instruction *> instructionsById() const;

  /// Makes every value be encoded again when it is next looked at.
  void suspectAll();
  /// Asks for the global to be looked at before the step ends.
  void queue(GlobalRecord &Global);
  void noteName(GlobalRecord &Global, bool Named);

  /// Chooses a tag for a new instruction, and gives the origin that the tag which it came with names.
  std::optional<Id> giveTag(Record &Instruction, const llvm::MDNode *Carried);
  /// Frees the records of what was deleted. No function may list them any more.
  void endStep();

  const unsigned TagKind;
  std::vector<GlobalRecord *> Queue;
  std::vector<Replacement> Replacements;
  /// The blocks that a replacement of uses changes are not going to be found by reading them all.
  bool SuspectsUsers = false;
  bool KeepsBacktraces = false;
  Backtraces Stacks;
  uint32_t NamedGlobals = 0;
  uint32_t NextRank = 0;
  /// A global was found by way of a use, so its place in the module is not known.
  bool OrderInDoubt = false;
  /// A global that metadata names was deleted or replaced, which changes nodes in place.
  bool NodesInDoubt = false;

private:
  friend struct Record;
  Record *create(llvm::Value *V);
  GlobalRecord *inherit(llvm::Function &Heir);
  void suspect(const llvm::Value *User);
  llvm::MDNode *digit(uint32_t Value);

  llvm::LLVMContext &Context;
  llvm::DenseMap<const llvm::Value *, Record *> Records;
  /// By id.
  std::vector<Record *> Instructions;
  llvm::DenseMap<const llvm::MDNode *, Id> Tags;
  std::deque<llvm::MDNode *> SpareTags;
  std::vector<llvm::MDNode *> Digits;
  std::vector<Record *> Dead;
  Id NextBlock = 0;
  Id NextGlobal = 0;
  uint32_t NextTag = 0;
};

} // namespace passtrail

#endif
