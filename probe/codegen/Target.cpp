#include "Target.h"

#include "Version.h"

#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/MC/TargetRegistry.h"
#if PASSTRAIL_TARGET_PARSER_HOST
#include "llvm/TargetParser/Host.h"
#else
#include "llvm/Support/Host.h"
#endif

using namespace llvm;

namespace passtrail {

// LLVM hands a plugin neither of these. An explicit instantiation may name a private member.
TargetMachine *machineOf(const PassBuilder &Builder);
const TargetLibraryInfoImpl *tableOf(const TargetLibraryInfo &Library);
template <auto Machine, auto Table> struct PrivateMembers {
  friend TargetMachine *machineOf(const PassBuilder &Builder) { return Builder.*Machine; }
  friend const TargetLibraryInfoImpl *tableOf(const TargetLibraryInfo &Library) { return Library.*Table; }
};
template struct PrivateMembers<&PassBuilder::TM, &TargetLibraryInfo::Impl>;

CodegenTarget targetOfClang(PassBuilder &Builder, ModuleAnalysisManager &Analyses, Module &M) {
  CodegenTarget Found;
  Found.Machine = machineOf(Builder);
  if (!Found.Machine)
    Found.Fault = "no code generator for " + Triple(M.getTargetTriple()).str() + " is built in";
  auto Defined = find_if(M, [](const Function &F) { return !F.isDeclaration(); });
  if (Defined == M.end()) {
    Found.Library.emplace(Triple(M.getTargetTriple()));
    return Found;
  }
  auto &OfFunctions = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  Found.Library.emplace(*tableOf(OfFunctions.getResult<TargetLibraryAnalysis>(*Defined)));
  return Found;
}

CodegenTarget targetOfLlc(Module &M, unsigned Level) {
  CodegenTarget Found;
  Triple Wanted(M.getTargetTriple());
  if (Wanted.str().empty())
    Wanted.setTriple(sys::getDefaultTargetTriple());
  const Target *Kind = TargetRegistry::lookupTarget(codegen::getMArch(), Wanted, Found.Fault);
  if (!Kind || !Kind->hasTargetMachine()) {
    Found.Fault = "no code generator for " + Wanted.str() + " is built in";
    return Found;
  }

  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(Wanted);
  Options.MCOptions.AsmVerbose = true;
  Options.MCOptions.PreserveAsmComments = true;
  Options.MCOptions.MCUseDwarfDirectory = MCTargetOptions::DefaultDwarfDirectory;
  Options.BinutilsVersion = TargetMachine::parseBinutilsVersion("");
  Options.ObjectFilenameForDebug = "-";
#if PASSTRAIL_ARGUMENT_ABI_CHECK
  Options.VerifyArgABICompliance = 0;
#endif
  std::optional<CodeModel::Model> Model = codegen::getExplicitCodeModel();
#if PASSTRAIL_MACHINE_TAKES_TRIPLE
  const Triple &Name = Wanted;
#else
  const std::string &Name = Wanted.str();
#endif
  using OptLevel = decltype(Found.Machine->getOptLevel());
  // Never freed, as the process ends with the code generator.
  Found.Machine = Kind->createTargetMachine(Name, codegen::getCPUStr(), codegen::getFeaturesStr(), Options,
                                            codegen::getExplicitRelocModel(),
                                            Model ? Model : M.getCodeModel(), static_cast<OptLevel>(Level));
  if (!Found.Machine) {
    Found.Fault = "the code generator for " + Wanted.str() + " cannot be set up";
    return Found;
  }
  M.setDataLayout(Found.Machine->createDataLayout());
  // `llc` leaves a module that names no target without one.
#if PASSTRAIL_LIBRARY_TAKES_VECTOR_LIBRARY
  Found.Library.emplace(M.getTargetTriple(), Options.VecLib);
#else
  Found.Library.emplace(Triple(M.getTargetTriple()));
#endif
  return Found;
}

} // namespace passtrail
