// The entry point that `opt -load-pass-plugin` and `clang -fpass-plugin` look for.
#include "Watcher.h"

#include "Version.h"

#include "scalars/Passes.h"

namespace passtrail {

static void attach(llvm::PassBuilder &Builder) {
  registerScalarPasses(Builder);
  // Never freed: LLVM calls its value handles until the context is gone.
  static Watcher *Only = nullptr;
  if (!Only && Builder.getPassInstrumentationCallbacks() && Channel::isOpen())
    Only = new Watcher(Builder, Channel::receive());
}

} // namespace passtrail

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  llvm::PassPluginLibraryInfo Info = {};
  Info.APIVersion = LLVM_PLUGIN_API_VERSION;
  Info.PluginName = "passtrail";
  Info.PluginVersion = "1";
  Info.RegisterPassBuilderCallbacks = passtrail::attach;
  return Info;
}
