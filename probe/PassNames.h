// Finds the name that `-passes=` takes for a class that LLVM has no name for, such as a plugin's, or two.
#ifndef PASSTRAIL_PASSNAMES_H
#define PASSTRAIL_PASSNAMES_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Passes/PassBuilder.h"

namespace passtrail {

/// Builds each word of the pipeline alone, and notes the class of those that give one pass.
inline llvm::StringMap<std::string> namesAsTyped(llvm::PassBuilder &Builder, llvm::StringRef Pipeline) {
  llvm::StringMap<std::string> Names;
  llvm::SmallVector<llvm::StringRef> Words;
  llvm::SplitString(Pipeline, Words, ",()");
  for (llvm::StringRef Word : Words) {
    llvm::ModulePassManager Passes;
    if (Word.contains("<O") || llvm::errorToBool(Builder.parsePassPipeline(Passes, Word)))
      continue;
    llvm::SmallVector<llvm::StringRef> Classes;
    Passes.printPipeline(llvm::nulls(), [&](llvm::StringRef Class) { return Classes.emplace_back(Class); });
    if (Classes.size() != 1)
      continue;
    // One class under two names cannot be told apart, and keeps its own.
    llvm::StringRef Name = Word.split('<').first;
    if (std::string &Known = Names.try_emplace(Classes.front(), Name.str()).first->second; Known != Name)
      Known.clear();
  }
  return Names;
}

} // namespace passtrail

#endif
