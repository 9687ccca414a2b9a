#include "Passes.h"

using namespace llvm;

namespace passtrail {

void registerScalarPasses(PassBuilder &Builder) {
  static constexpr StringLiteral IndependentBlocks = "independent-blocks";
  if (PassInstrumentationCallbacks *Hooks = Builder.getPassInstrumentationCallbacks())
    Hooks->addClassToPassName(IndependentBlocksPass::name(), IndependentBlocks);

  using Inner = ArrayRef<PassBuilder::PipelineElement>;
  Builder.registerPipelineParsingCallback([](StringRef Name, FunctionPassManager &Passes, Inner) {
    if (Name != IndependentBlocks)
      return false;
    Passes.addPass(IndependentBlocksPass());
    return true;
  });
  Builder.registerPipelineParsingCallback([](StringRef Name, ModulePassManager &Passes, Inner) {
    unsigned Definition = 0;
    if (!Name.consume_front("passtrail-scalars<") || !Name.consume_back(">") ||
        Name.getAsInteger(10, Definition))
      return false;
    Passes.addPass(ScalarsQueryPass{{}, Definition});
    return true;
  });
}

} // namespace passtrail
