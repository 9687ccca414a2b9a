// A plugin for stock `opt` that counts annotations in the plainest way, after every pass. It shares
// nothing with the probe, so the ledger can be checked against it.
//
// It writes `pass CLASS SCOPE` to stderr, and then `global NAME` and `KEY COUNT` lines, with tabs.
#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Passes/PassBuilder.h"
#include <cstdlib>
#include <map>
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;
using Counts = std::map<std::string, unsigned>;

static void countProperties(const MDNode *Node, Counts &Found) {
  const auto *Key = Node->getNumOperands() ? dyn_cast_or_null<MDString>(Node->getOperand(0)) : nullptr;
  if (Key)
    ++Found[Key->getString().str()];
  if (!isa<MDTuple>(Node) || (Key && !Key->getString().contains("followup")))
    return;
  for (const MDOperand &Operand : Node->operands())
    if (const auto *Inner = dyn_cast_or_null<MDNode>(Operand); Inner && Inner != Node)
      countProperties(Inner, Found);
}

template <typename Holder>
static void countMetadata(const Holder &On, ArrayRef<StringRef> Kinds, Counts &Found) {
  SmallVector<std::pair<unsigned, MDNode *>> Attached;
  On.getAllMetadata(Attached);
  for (auto [Kind, Node] : Attached) {
    if (Kind == LLVMContext::MD_loop)
      countProperties(Node, Found);
    else if (Kind != LLVMContext::MD_dbg && Kind != LLVMContext::MD_DIAssignID)
      ++Found[Kinds[Kind].str()];
  }
}

/// Those that every supported LLVM has.
static void countFlags(const Instruction &I, Counts &Found) {
  if (auto Flags = isa<FPMathOperator>(I) ? I.getFastMathFlags() : FastMathFlags(); Flags.any()) {
    std::pair<const char *, bool> Each[] = {
        {"reassoc", Flags.allowReassoc()},  {"nnan", Flags.noNaNs()},          {"ninf", Flags.noInfs()},
        {"nsz", Flags.noSignedZeros()},     {"arcp", Flags.allowReciprocal()}, {"afn", Flags.approxFunc()},
        {"contract", Flags.allowContract()}};
    for (auto [Word, IsSet] : Each)
      Found[std::string("flag.") + Word] += IsSet;
  }
  if (isa<OverflowingBinaryOperator>(I) || (LLVM_VERSION_MAJOR >= 19 && isa<TruncInst>(I)))
    Found["flag.nsw"] += I.hasNoSignedWrap();
  if (isa<PossiblyExactOperator>(I))
    Found["flag.exact"] += I.isExact();
  if (const auto *Address = dyn_cast<GetElementPtrInst>(&I))
    Found["flag.inbounds"] += Address->isInBounds();
  Found["flag.volatile"] += I.isVolatile();
  Found["flag.atomic"] += I.isAtomic();
}

static void countVariables(const Instruction &I, Counts &Found) {
#if LLVM_VERSION_MAJOR >= 19
  for (const DbgVariableRecord &Each : filterDbgVars(I.getDbgRecordRange()))
    Found["variable"] += !Each.isKillLocation() || (Each.isDbgAssign() && !Each.isKillAddress());
#else
  if (const auto *Call = dyn_cast<DbgVariableIntrinsic>(&I))
    Found["variable"] += !Call->isKillLocation();
#endif
}

static void countGlobal(const GlobalObject &G, raw_ostream &OS) {
  SmallVector<StringRef, 64> Kinds;
  G.getContext().getMDKindNames(Kinds);
  Counts Found;
  countMetadata(G, Kinds, Found);
  if (const auto *F = dyn_cast<Function>(&G)) {
    for (const Instruction &I : instructions(F)) {
      countMetadata(I, Kinds, Found);
      static const bool CountsExtras = std::getenv("COUNT_FLAGS_AND_VARIABLES");
      if (CountsExtras) {
        countFlags(I, Found);
        countVariables(I, Found);
      }
      const auto *Call = dyn_cast<IntrinsicInst>(&I);
      StringRef Name = Call ? Intrinsic::getBaseName(Call->getIntrinsicID()) : "";
      if (Name == "llvm.assume" || Name.contains("llvm.expect") || Name.contains("annotation") ||
          Name.contains("noalias.scope.decl"))
        ++Found[Name.str()];
    }
  }
  OS << "global\t" << G.getName() << '\n';
  for (const auto &[Key, Count] : Found)
    if (Count > 0)
      OS << Key << '\t' << Count << '\n';
}

static void afterPass(StringRef Class, const Any *IR) {
  std::string Text;
  raw_string_ostream OS(Text);
  const Module *const *Whole = IR ? any_cast<const Module *>(IR) : nullptr;
  OS << "pass\t" << Class << '\t' << (Whole ? "module" : "part") << '\n';
  if (Whole) {
    for (const GlobalObject &G : (*Whole)->global_objects())
      countGlobal(G, OS);
  } else if (!IR) {
    // The pass deleted its loop or its cycle; the next pass shows the result.
  } else if (const auto *F = any_cast<const Function *>(IR)) {
    countGlobal(**F, OS);
  } else if (const auto *L = any_cast<const Loop *>(IR)) {
    countGlobal(*(*L)->getHeader()->getParent(), OS);
  } else if (const auto *Cycle = any_cast<const LazyCallGraph::SCC *>(IR)) {
    for (const LazyCallGraph::Node &Member : **Cycle)
      countGlobal(Member.getFunction(), OS);
  }
  errs() << Text;
}

static void attach(PassBuilder &Builder) {
  // Whether the pass that is running has run others.
  static std::vector<bool> RanOthers = {false};
  auto End = [](StringRef Class, const Any *IR) {
    if (!RanOthers.back() && !Class.contains("PassManager") && !Class.contains("PassAdaptor"))
      afterPass(Class, IR);
    RanOthers.pop_back();
  };
  PassInstrumentationCallbacks &Hooks = *Builder.getPassInstrumentationCallbacks();
  Hooks.registerBeforeSkippedPassCallback([](StringRef Class, const Any &IR) {
    RanOthers.back() = true;
    afterPass(Class, &IR);
  });
  Hooks.registerBeforeNonSkippedPassCallback([](StringRef, const Any &) {
    RanOthers.back() = true;
    RanOthers.push_back(false);
  });
  Hooks.registerAfterPassCallback(
      [=](StringRef Class, const Any &IR, const PreservedAnalyses &) { End(Class, &IR); });
  Hooks.registerAfterPassInvalidatedCallback(
      [=](StringRef Class, const PreservedAnalyses &) { End(Class, nullptr); });
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  PassPluginLibraryInfo Info = {};
  Info.APIVersion = LLVM_PLUGIN_API_VERSION;
  Info.PluginName = "counter";
  Info.PluginVersion = "1";
  Info.RegisterPassBuilderCallbacks = attach;
  return Info;
}
