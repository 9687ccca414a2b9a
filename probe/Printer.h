// Gets text from LLVM's own printer, with holes (`ir::template`) where it would name a value.
//
// Printing anything that belongs to a module costs time in proportion to that module. So what is
// printed is a stand-in, built in an empty scratch module, whose operands are named after their holes.
#ifndef PASSTRAIL_PRINTER_H
#define PASSTRAIL_PRINTER_H

#include "Identities.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"

namespace passtrail {

std::string hole(char Letter, Id Number);
/// A value's name as it prints after `%` or `@`.
std::string printedName(llvm::StringRef Name);
/// A metadata kind or name as it prints after `!`.
std::string printedKind(llvm::StringRef Name);
std::string escaped(llvm::StringRef Text);

class Printer {
public:
  Printer(const llvm::Module &M, Identities &Ids);

  /// `Group` is the hole for its function attributes.
  std::string shape(const llvm::Instruction &I, llvm::StringRef Group);
  /// Without a body. `Attached` is the text of its attachments.
  std::string header(const llvm::GlobalValue &G, llvm::StringRef Group, llvm::StringRef Attached);
  /// A constant or inline assembly, without its type.
  std::string constant(const llvm::Value &V);
  /// A debug-info node, whose operand nodes `NodeId` numbers.
  std::string special(const llvm::MDNode &N, llvm::function_ref<Id(const llvm::MDNode *)> NodeId);
  const std::string &type(llvm::Type *T);

  /// If a pass has renamed a struct type, forgets all types and says so.
  bool forgetRenamedTypes();

  /// The definitions of struct types that were met since this was last cleared.
  List NewTypes;

private:
  void noteType(llvm::Type *T);
  void noteTypes(llvm::AttributeList Attributes);
  void noteConstant(const llvm::Constant *C);
  llvm::GlobalValue *standIn(const llvm::GlobalValue &G);
  /// Runs `Print`, and turns what was noted beforehand into holes.
  std::string capture(llvm::function_ref<void(llvm::raw_ostream &)> Print, llvm::StringRef Group = {});
  std::string withHoles(llvm::StringRef Text, llvm::StringRef Group) const;

  Identities &Ids;
  /// The context owns it.
  llvm::Module *Scratch;
  llvm::DenseSet<const llvm::Type *> KnownTypes;
  llvm::DenseMap<const llvm::Type *, std::string> TypeTexts;
  std::vector<std::pair<const llvm::StructType *, std::string>> StructNames;
  std::vector<llvm::StructType *> UnnamedTypes;
  /// For the next capture: what it will mention, and the holes for that.
  llvm::SmallVector<llvm::GlobalValue *, 4> UnnamedGlobals;
  llvm::SmallVector<llvm::BasicBlock *, 4> BorrowingBlocks;
  llvm::StringMap<std::string> Holes;
};

} // namespace passtrail

#endif
