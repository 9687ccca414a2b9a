// Encodes instructions and globals, and the texts, shapes and metadata nodes that they share.
#ifndef PASSTRAIL_TABLES_H
#define PASSTRAIL_TABLES_H

#include "Fingerprints.h"
#include "Printer.h"

namespace passtrail {

class Tables {
public:
  Tables(const llvm::Module &M, Identities &Ids, Fingerprints &Prints)
      : Print(M, Ids), Context(M.getContext()), Ids(Ids), Prints(Prints) {}

  void writeInstruction(Encoder &Out, const llvm::Instruction &I, Id Number);
  void writeOperand(Encoder &Out, const llvm::Value *V);
  void writeHeader(Encoder &Out, const llvm::GlobalValue &G);
  /// Lists the nodes that LLVM has changed in place since they were sent.
  void reviseNodes(List &Revised);
  /// Writes the entries made since the last call.
  void flush(Encoder &Out);

  /// Makes shapes and constants be printed anew.
  void forgetTexts() {
    ShapeIds.clear();
    ConstantIds.clear();
    AttributeTexts.clear();
    GroupTexts.clear();
  }

  Id text(llvm::StringRef Text);
  Id node(const llvm::MDNode *N);
  /// A template for any value.
  std::string valueText(const llvm::Value *V);

  /// What the ids in an edit stand for.
  llvm::MDNode *nodeById(Id Number) const;
  std::optional<unsigned> kindById(Id Number) const;
  /// Whether any instruction has had metadata of this kind.
  bool hasSeenKind(unsigned Kind) const { return Kinds.count(Kind); }

  Printer Print;

private:
  Id shape(const llvm::Instruction &I);
  Id constant(const llvm::Value *V);
  Id kind(unsigned Kind);
  std::string metadataText(const llvm::Metadata *MD);
  std::string groupHole(llvm::AttributeSet Attributes);
  void writeNode(Encoder &Out, const llvm::MDNode &N);
  void writeDeclaration(Encoder &Out, const llvm::MDNode &N);
  void writeAttachments(Encoder &Out, const Attachments &Attached);
  void writeAttributes(Encoder &Out, llvm::AttributeList Attributes);
  void writeDebugRecords(Encoder &Out, const llvm::Instruction &I);

  llvm::LLVMContext &Context;
  Identities &Ids;
  Fingerprints &Prints;

  llvm::StringMap<Id> TextIds;
  std::vector<llvm::StringRef> Texts;
  llvm::DenseMap<uint64_t, Id> ShapeIds;
  llvm::DenseMap<uint64_t, Id> ConstantIds;
  /// An attribute's name and its whole text.
  llvm::DenseMap<const void *, std::pair<Id, Id>> AttributeTexts;
  llvm::DenseMap<llvm::AttributeSet, Id> GroupTexts;
  llvm::DenseMap<unsigned, Id> Kinds;
  /// A resolved node lives as long as its context, so its address is its identity.
  llvm::DenseMap<const llvm::MDNode *, Id> NodeIds;
  std::vector<const llvm::MDNode *> Nodes;
  std::vector<std::pair<const llvm::MDNode *, uint64_t>> MutableNodes;
  Id NextShape = 0;
  size_t SentNodes = 0;
  List NewTexts;
  List NewShapes;
};

} // namespace passtrail

#endif
