// Gives a source variable a location again, for a rule that restores it.
#ifndef PASSTRAIL_RECORDS_H
#define PASSTRAIL_RECORDS_H

#include "Tables.h"
#include "Version.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DIBuilder.h"

namespace passtrail {

/// An element is a number, an operation such as `DW_OP_plus`, or an encoding such as `DW_ATE_signed`.
inline llvm::DIExpression *readExpression(Decoder &In, llvm::LLVMContext &Context) {
  std::vector<uint64_t> Elements(In.number());
  for (uint64_t &Element : Elements) {
    std::string Word = In.string();
    if (llvm::StringRef(Word).getAsInteger(10, Element))
      Element = std::max(llvm::dwarf::getOperationEncoding(Word), llvm::dwarf::getAttributeEncoding(Word));
  }
  return llvm::DIExpression::get(Context, Elements);
}

/// Reads a `Description`, and gives the function that it changed.
inline llvm::Function *describeVariable(Decoder &In,
                                        const llvm::DenseMap<Id, llvm::Instruction *> &Instructions,
                                        llvm::LLVMContext &Context, const Tables &Table) {
  llvm::Instruction *Before = Instructions.lookup(In.number());
  auto *Variable = llvm::dyn_cast_or_null<llvm::DILocalVariable>(Table.nodeById(In.number()));
  auto *Location = llvm::dyn_cast_or_null<llvm::DILocation>(Table.nodeById(In.number()));
  bool IsAddress = In.number();
  bool IsArgument = In.number();
  uint32_t Number = In.number();
  llvm::DIExpression *Expression = readExpression(In, Context);
  if (!Before || !Before->getParent() || !Variable || !Location)
    return nullptr;
  llvm::Function *F = Before->getFunction();
  llvm::Value *Value = Instructions.lookup(Number);
  if (IsArgument)
    Value = Number < F->arg_size() ? F->getArg(Number) : nullptr;
  if (!Value)
    return nullptr;
#if PASSTRAIL_DEBUG_RECORDS
  using Record = llvm::DbgVariableRecord;
  Before->getParent()->insertDbgRecordBefore(
      IsAddress ? Record::createDVRDeclare(Value, Variable, Expression, Location)
                : Record::createDbgVariableRecord(Value, Variable, Expression, Location),
      Before->getIterator());
#else
  llvm::DIBuilder Builder(*F->getParent());
  if (IsAddress)
    Builder.insertDeclare(Value, Variable, Expression, Location, Before);
  else
    Builder.insertDbgValueIntrinsic(Value, Variable, Expression, Location, Before);
#endif
  return F;
}

} // namespace passtrail

#endif
