//! LLVM's keywords for what an instruction does. They travel and are stored as LLVM spells them, so their order here
//! means nothing, and a word of a newer LLVM reads as `Other`.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($variant,)*
            #[default]
            Other,
        }

        impl $name {
            pub const WORDS: &[&str] = &[$($word,)*];

            pub fn from_word(word: &str) -> Self {
                match word {
                    $($word => Self::$variant,)*
                    _ => Self::Other,
                }
            }

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                    Self::Other => "other",
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer).map(|word| Self::from_word(&word))
            }
        }
    )*};
}

keywords! {
    /// The instructions of `llvm/IR/Instruction.def`.
    Opcode {
        Ret = "ret" Br = "br" Switch = "switch" IndirectBr = "indirectbr" Invoke = "invoke" Resume = "resume"
        Unreachable = "unreachable" CleanupRet = "cleanupret" CatchRet = "catchret" CatchSwitch = "catchswitch"
        CallBr = "callbr"

        FNeg = "fneg" Add = "add" FAdd = "fadd" Sub = "sub" FSub = "fsub" Mul = "mul" FMul = "fmul" UDiv = "udiv"
        SDiv = "sdiv" FDiv = "fdiv" URem = "urem" SRem = "srem" FRem = "frem"
        Shl = "shl" LShr = "lshr" AShr = "ashr" And = "and" Or = "or" Xor = "xor"

        Alloca = "alloca" Load = "load" Store = "store" GetElementPtr = "getelementptr" Fence = "fence"
        CmpXchg = "cmpxchg" AtomicRmw = "atomicrmw"

        Trunc = "trunc" ZExt = "zext" SExt = "sext" FpToUi = "fptoui" FpToSi = "fptosi" UiToFp = "uitofp"
        SiToFp = "sitofp" FpTrunc = "fptrunc" FpExt = "fpext" PtrToInt = "ptrtoint" PtrToAddr = "ptrtoaddr"
        IntToPtr = "inttoptr" BitCast = "bitcast" AddrSpaceCast = "addrspacecast"

        CleanupPad = "cleanuppad" CatchPad = "catchpad" LandingPad = "landingpad"

        ICmp = "icmp" FCmp = "fcmp" Phi = "phi" Call = "call" Select = "select" VaArg = "va_arg"
        ExtractElement = "extractelement" InsertElement = "insertelement" ShuffleVector = "shufflevector"
        ExtractValue = "extractvalue" InsertValue = "insertvalue" Freeze = "freeze"
    }

    /// `ugt`, `uge`, `ult` and `ule` mean "unsigned" in an `icmp` and "unordered" in an `fcmp`.
    Predicate {
        Eq = "eq" Ne = "ne" Sgt = "sgt" Sge = "sge" Slt = "slt" Sle = "sle"
        Ugt = "ugt" Uge = "uge" Ult = "ult" Ule = "ule"
        Oeq = "oeq" Ogt = "ogt" Oge = "oge" Olt = "olt" Ole = "ole" One = "one" Ord = "ord"
        Ueq = "ueq" Une = "une" Uno = "uno" True = "true" False = "false"
    }

    AtomicOrdering {
        Unordered = "unordered" Monotonic = "monotonic" Acquire = "acquire" Release = "release" AcqRel = "acq_rel"
        SeqCst = "seq_cst"
    }
}

impl Opcode {
    /// A `call`, `invoke` or `callbr`.
    pub fn is_call(self) -> bool {
        matches!(self, Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }
}
