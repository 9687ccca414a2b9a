//! What the code generator did to an annotation.

use model::Severity;
use model::cause::CodegenCause;

/// `subject` is the IR's access, branch or loop. `result` is what stands for it in the machine code, if anything does.
pub fn word(cause: CodegenCause, subject: &str, result: &str) -> (Severity, String) {
    use CodegenCause::*;
    let sentence = match cause {
        InMemoryOperand => format!("It went from {subject} into the memory operand of {result}."),
        MachineCarrierReplaced => format!("It is now on {result}, which does the work of {subject}."),
        BecameFlag => format!("It went from {subject} to the flag `unpredictable` on {result}."),
        OnMachineLoop => format!("It went from {subject} to the machine loop at {result}."),
        IdFoundAgain => format!("LLVM finds it again from the machine loop at {result}."),
        MachineCarrierCopied => format!("The machine code for {subject} was copied, and each {result} has it."),
        BecameProbabilities => format!("The weights of {subject} became edge probabilities: {result}."),
        LoopAligned => format!("The code generator aligned {subject}, at {result}."),
        LoopPipelined => format!("The code generator pipelined {subject}."),
        NoMachineInstruction => format!("No machine instruction was found that does the work of {subject}."),
        MachineCarrierDeleted => format!("The {result} that stood for {subject} is gone, and it went too."),
        NoMachineLoop => format!("No machine loop is left of {subject}."),
        MemoryOperandRebuilt => format!("The memory operand of {result}, which stands for {subject}, lacks it."),
        MemoryOperandMissing => format!("The {result} that stands for {subject} has no memory operand to hold it."),
        MachineLoopLostId => format!(
            "LLVM no longer finds it from the {result}: it needs a loop with one entry, and the ID on each IR block \
             behind that loop's latches."
        ),
        IdHiddenForAWhile => format!("LLVM did not find it from the machine loop at {result}, until a later pass."),
        AccessesCombined => {
            format!(
                "One {result} stands for {subject} and its neighbours, and lacks it: it would not hold for them all."
            )
        }
        BlockMoveExpanded => format!("The {result} that {subject} became lacks it, as it describes no one piece."),
        SlotsShared => format!("The {result} for {subject} lost it, by design: its stack slot is now shared."),
        DroppedWhenDone => format!("The {result} that stands for {subject} lacks it. No later pass would read it."),
        // These three follow the optimizer's own sentence.
        MovedUnread | CopiedUnread | DroppedUnread => format!("{subject} The code generator does not read it."),
    };
    let is_loss = matches!(cause, MemoryOperandRebuilt | MemoryOperandMissing | MachineLoopLostId);
    (if is_loss { Severity::Warning } else { Severity::Info }, sentence)
}
