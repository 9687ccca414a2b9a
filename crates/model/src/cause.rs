//! Why an event or a finding happened. Each cause belongs to one fate or one kind of finding.
//!
//! A cause is stored and reported by its name, so a released name never changes, and the order here is free.
//! `docs/causes.md` says what each means; the analysis's `wording` makes its severity and its sentence.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Fate, FindingKind};

macro_rules! causes {
    ($($(#[$doc:meta])* $group:ident($name:ident) -> $result:ident {
        $($gives:ident { $($variant:ident = $word:literal,)* })*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Cause {
            /// Formats 1 and 2 hold only the sentence.
            Unrecorded,
            $($group($name),)*
        }

        impl Cause {
            pub const ALL: &[Cause] = &[Cause::Unrecorded, $($($(Cause::$group($name::$variant),)*)*)*];

            pub fn as_str(self) -> &'static str {
                match self {
                    Cause::Unrecorded => "unrecorded",
                    $($($(Cause::$group($name::$variant) => $word,)*)*)*
                }
            }

            fn named(word: &str) -> Option<Cause> {
                match word {
                    "unrecorded" => Some(Cause::Unrecorded),
                    $($($($word => Some(Cause::$group($name::$variant)),)*)*)*
                    _ => None,
                }
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub enum $name {
                $($($variant,)*)*
            }

            impl $name {
                pub fn result(self) -> $result {
                    match self {
                        $($(Self::$variant)|* => $result::$gives,)*
                    }
                }
            }

            impl From<$name> for Cause {
                fn from(cause: $name) -> Cause {
                    Cause::$group(cause)
                }
            }
        )*
    };
}

causes! {
    /// An annotation on an instruction or a global appeared, or lives on.
    Change(ChangeCause) -> Fate {
        Added {
            AddedByPass = "added-by-pass",
            AddedForNoalias = "added-for-noalias",
            AddedByRule = "added-by-rule",
        }
        Moved {
            CarrierMoved = "carrier-moved",
            CarrierReplaced = "carrier-replaced",
            PassedOn = "passed-on",
            GlobalReplaced = "global-replaced",
        }
        Cloned {
            CarrierCopied = "carrier-copied",
            GlobalCopied = "global-copied",
        }
        Merged {
            CarriersMerged = "carriers-merged",
            GlobalsMerged = "globals-merged",
            AssumeRepeated = "assume-repeated",
        }
        Rewritten {
            ContentChanged = "content-changed",
            ArgumentsChanged = "arguments-changed",
        }
        Converted {
            BecameAssume = "became-assume",
            BecameMetadata = "became-metadata",
            BecameAttribute = "became-attribute",
            BecameScope = "became-scope",
        }
    }

    /// An annotation on an instruction or a global is gone.
    Loss(LossCause) -> Fate {
        Deleted {
            FunctionDeleted = "function-deleted",
            GlobalDeleted = "global-deleted",
            BodyDeleted = "body-deleted",
            ParameterDeleted = "parameter-deleted",
            ResultDeleted = "result-deleted",
            CarrierDeleted = "carrier-deleted",
            AssumeFalse = "assume-false",
            CallInlined = "call-inlined",
            ChoiceDeleted = "choice-deleted",
            ReplacedByValue = "replaced-by-value",
            SuccessorCannotCarry = "successor-cannot-carry",
        }
        Dropped {
            TakenOff = "taken-off",
            NotCopied = "not-copied",
            NotCarriedOver = "not-carried-over",
            LostInMerge = "lost-in-merge",
            HintLostInMerge = "hint-lost-in-merge",
            HintLostInSpeculation = "hint-lost-in-speculation",
            UnknownKindMerged = "unknown-kind-merged",
            UnknownKindMoved = "unknown-kind-moved",
            GlobalLostIt = "global-lost-it",
            AssumeRemoved = "assume-removed",
            ExpectUnused = "expect-unused",
            RemovedByRule = "removed-by-rule",
            PassRemovesIt = "pass-removes-it",
            Speculated = "speculated",
            SpeculatedBesideEqual = "speculated-beside-equal",
            InputsDisagree = "inputs-disagree",
            NewUse = "new-use",
            OperandsChanged = "operands-changed",
            Widened = "widened",
            OnlyForLoads = "only-for-loads",
            CallBecameDirect = "call-became-direct",
            ChoicePerLane = "choice-per-lane",
            OutsideLoops = "outside-loops",
            TypeChanged = "type-changed",
            BlockCopySplit = "block-copy-split",
            LifetimeMarker = "lifetime-marker",
            ObjectsMerged = "objects-merged",
            LocationsMerged = "locations-merged",
            LocationMoved = "location-moved",
            StrongerAttribute = "stronger-attribute",
            StillStated = "still-stated",
            ValueUnused = "value-unused",
            NotTrueOfCallee = "not-true-of-callee",
            InferredAttributeLost = "inferred-attribute-lost",
            LostByInlining = "lost-by-inlining",
            AssumeProved = "assume-proved",
            AssumeSpeculated = "assume-speculated",
            OwnAssumeRemoved = "own-assume-removed",
        }
    }

    /// What became of a loop property.
    Loop(LoopCause) -> Fate {
        Added {
            AddedByPass = "property-added-by-pass",
            AddedByRule = "property-added-by-rule",
        }
        Moved {
            NewLatch = "new-latch",
            LoopMoved = "loop-moved",
            LoopReplaced = "loop-replaced",
            LeftFollowUp = "left-follow-up",
            ReadAgain = "read-again",
            LandedOnOtherLoop = "landed-on-other-loop",
            LandedHarmlessly = "landed-harmlessly",
            InertMoved = "inert-moved",
        }
        Cloned {
            LoopSplit = "loop-split",
            LoopVectorized = "loop-vectorized",
            LoopCopied = "loop-copied",
            SpreadToOtherLoop = "spread-to-other-loop",
            InertCopied = "inert-copied",
        }
        Merged {
            EqualProperty = "equal-property",
        }
        Rewritten {
            PropertyChanged = "property-changed",
        }
        Consumed {
            RequestServed = "request-served",
        }
        Deleted {
            FunctionDeleted = "loop-function-deleted",
            UnrolledAway = "loop-unrolled-away",
            LoopDeleted = "loop-deleted",
            FollowUpUnused = "follow-up-unused",
            InertDeleted = "inert-deleted",
        }
        Dropped {
            LatchBecameSwitch = "latch-became-switch",
            LatchBecameBranch = "latch-became-branch",
            LatchReplaced = "latch-replaced",
            IdTakenOff = "id-taken-off",
            IdLeftBehind = "id-left-behind",
            BareLatchAdded = "bare-latch-added",
            LatchesDisagree = "latches-disagree",
            IdReplaced = "id-replaced",
            FollowUpBuried = "follow-up-buried",
            LostInFusion = "lost-in-fusion",
            MissingOnVectorLoop = "missing-on-vector-loop",
            BecameIrreducible = "became-irreducible",
            RequestOverridden = "request-overridden",
            SpentRequestDropped = "spent-request-dropped",
            RemovedByRule = "property-removed-by-rule",
            FollowUpReplacesAll = "follow-up-replaces-all",
            SettingsCleared = "settings-cleared",
            InertDropped = "inert-dropped",
        }
    }

    /// What the code generator did, on machine code or to an annotation that it does not read.
    Codegen(CodegenCause) -> Fate {
        Moved {
            InMemoryOperand = "in-memory-operand",
            BecameFlag = "became-machine-flag",
            OnMachineLoop = "on-machine-loop",
            MachineCarrierReplaced = "machine-carrier-replaced",
            IdFoundAgain = "id-found-again",
            MovedUnread = "moved-unread",
        }
        Cloned {
            MachineCarrierCopied = "machine-carrier-copied",
            CopiedUnread = "copied-unread",
        }
        Converted {
            BecameProbabilities = "became-probabilities",
        }
        Consumed {
            LoopAligned = "loop-aligned",
            LoopPipelined = "loop-pipelined",
        }
        Deleted {
            NoMachineInstruction = "no-machine-instruction",
            MachineCarrierDeleted = "machine-carrier-deleted",
            NoMachineLoop = "no-machine-loop",
        }
        Dropped {
            MemoryOperandRebuilt = "memory-operand-rebuilt",
            MemoryOperandMissing = "memory-operand-missing",
            MachineLoopLostId = "machine-loop-lost-id",
            IdHiddenForAWhile = "id-hidden-for-a-while",
            AccessesCombined = "accesses-combined",
            BlockMoveExpanded = "block-move-expanded",
            SlotsShared = "slots-shared",
            DroppedWhenDone = "dropped-when-done",
            DroppedUnread = "dropped-unread",
        }
    }

    /// What only a flag meets with. Its other causes are those of any annotation on an instruction.
    Flag(FlagCause) -> Fate {
        Rewritten {
            Weakened = "flag-weakened",
        }
        Converted {
            Implied = "flag-implied",
        }
        Dropped {
            OperationChanged = "flag-operation-changed",
            OperandsChanged = "flag-operands-changed",
            OperandLacksIt = "flag-operand-lacks-it",
            ClearedOnPurpose = "flag-cleared-on-purpose",
            AccessChanged = "flag-access-changed",
            MemoryIsPrivate = "flag-memory-is-private",
            FunctionSaysIt = "flag-function-says-it",
        }
    }

    /// What became of a source variable's location.
    Variable(VariableCause) -> Fate {
        Added {
            Described = "variable-described",
        }
        Cloned {
            Copied = "variable-copied",
        }
        Rewritten {
            Salvaged = "variable-salvaged",
            Split = "variable-split",
            LeftMemory = "variable-left-memory",
        }
        Deleted {
            FunctionDeleted = "variable-function-deleted",
            CodeDeleted = "variable-code-deleted",
            ValueDeleted = "variable-value-deleted",
            PartlyDeleted = "variable-partly-deleted",
        }
        Dropped {
            LocationLost = "variable-location-lost",
            PartlyLost = "variable-partly-lost",
            BlockFolded = "variable-block-folded",
            PassRemovesIt = "variable-stripped",
        }
    }

    Finding(FindingCause) -> FindingKind {
        Duplicated {
            GovernsNest = "governs-nest",
            GovernsCopies = "governs-copies",
            CopiesCannotMatter = "copies-cannot-matter",
        }
        DepthChanged {
            NewDepth = "new-depth",
            DepthCannotMatter = "depth-cannot-matter",
        }
        AppliedTwice {
            ServedInBothLoops = "served-in-both-loops",
        }
        ParallelBroken {
            ParallelIdLost = "parallel-id-lost",
            ParallelPropertyLost = "parallel-property-lost",
            AccessOutsideGroups = "access-outside-groups",
            AccessNotNamingLoop = "access-not-naming-loop",
            ParallelAlreadyUsed = "parallel-already-used",
            ParallelEndedByRule = "parallel-ended-by-rule",
        }
        LeftLoop {
            LostOnExitTest = "lost-on-exit-test",
            LeftWithExitTest = "left-with-exit-test",
        }
        Stranded {
            NotALoopId = "not-a-loop-id",
            NestedInId = "nested-in-id",
            OnDisagreeingLatch = "on-disagreeing-latch",
            OnIrreducibleCycle = "on-irreducible-cycle",
            OffTheLatch = "off-the-latch",
            LoopIsGone = "loop-is-gone",
        }
        Malformed {
            IdNotSelfReferent = "id-not-self-referent",
            IdHasStrayOperand = "id-has-stray-operand",
            WrongOperands = "wrong-operands",
            PropertyOutsideId = "property-outside-id",
            MisspeltKey = "misspelt-key",
        }
        Unfulfilled {
            RequestRefused = "request-refused",
            RequestLeftOver = "request-left-over",
        }
        TripCountWorse {
            CountWorsened = "count-worsened",
            CountNoLongerNeeded = "count-no-longer-needed",
        }
        BlockDependent {
            ExpanderSharedScalar = "expander-shared-scalar",
            ScalarShared = "scalar-shared",
        }
    }
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Cause {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        Cause::named(&word).ok_or_else(|| serde::de::Error::custom(format!("`{word}` is not a cause")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_reads_back_from_its_name() {
        for &cause in Cause::ALL {
            assert_eq!(Cause::named(cause.as_str()), Some(cause));
        }
    }
}
