//! Runs LLVM with the probe inside it, and analyses each step as it arrives.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::time::Duration;

use analysis::Analysis;
use model::interrupt::Interrupted;
use model::ledger::StepRecord;
use model::probe::{self, CONTROL_FD, FACTS_FD, Message};

use crate::budget::Budget;
use crate::{Control, Limits, Progress, Result};

const PIPE_SIZE: usize = 1 << 20;
/// The probe writes at every pass run. A reader that waited on the pipe would be woken each time, at LLVM's expense.
const PAUSE: Duration = Duration::from_millis(1);
/// A small run is over before pauses would pay.
const READS_BEFORE_PAUSES: u32 = 64;
/// The analysis holds much of what the probe sends, of which a trace is a compressed part.
const FACTS_PER_TRACE_BYTE: u64 = 8;
const LARGEST_FRAME: u64 = 2 << 30;

pub(crate) struct Watched {
    pub analysis: Analysis,
    pub writer: trail::Writer,
    pub output: sandbox::Output,
    /// Why we ended LLVM, if we did.
    pub halt: Option<Halt>,
    pub budget: Budget,
}

pub(crate) enum Halt {
    TraceSize,
    /// The analysis was stopped, at a limit of its own or by cancellation.
    Analysis(Interrupted),
    /// What the probe sent makes no sense.
    Garbled(String),
}

pub(crate) fn watch(
    command: sandbox::Command,
    settings: analysis::Settings,
    config: &probe::Config,
    limits: Limits,
    control: &Control,
    observe: &mut dyn FnMut(&StepRecord),
) -> Result<Watched> {
    let (facts, probe_facts) = io::pipe()?;
    let (probe_orders, mut orders) = io::pipe()?;
    // SAFETY: the call takes plain integers. If it fails, the pipe is merely smaller.
    unsafe { libc::fcntl(facts.as_raw_fd(), libc::F_SETPIPE_SZ, PIPE_SIZE as libc::c_int) };
    let child = command.inherit(FACTS_FD, probe_facts).inherit(CONTROL_FD, probe_orders).spawn()?;
    send(&mut orders, config);

    let mut session = Session {
        frames: Frames::new(facts, limits.trace_size, !config.await_edits),
        orders,
        analysis: Analysis::new(settings),
        writer: trail::Writer::new(),
    };
    let budget = Budget::for_steps(limits, control);
    let ended = budget.run(|| session.run(limits, &budget, control, observe));
    let halt = ended.map_err(Halt::Analysis).flatten().err();
    if halt.is_some() {
        child.kill();
    }
    let output = child.wait()?;
    Ok(Watched { analysis: session.analysis, writer: session.writer, output, halt, budget })
}

struct Session {
    frames: Frames,
    orders: PipeWriter,
    analysis: Analysis,
    writer: trail::Writer,
}

impl Session {
    fn run(
        &mut self,
        limits: Limits,
        budget: &Budget,
        control: &Control,
        observe: &mut dyn FnMut(&StepRecord),
    ) -> std::result::Result<(), Halt> {
        while self.frames.fill().map_err(garbled)? && !control.is_cancelled() {
            while let Some(frame) = self.frames.next()? {
                let message: Message = postcard::from_bytes(frame).map_err(garbled)?;
                let fed = self.analysis.feed(message).map_err(garbled)?;
                if let Some(edits) = fed.reply {
                    send(&mut self.orders, &edits);
                }
                self.writer.add_machine_code(&fed.machine);
                if let Some(record) = fed.record {
                    observe(&record);
                    self.writer.add(record);
                    if limits.trace_size.is_some_and(|limit| self.writer.size() > limit) {
                        return Err(Halt::TraceSize);
                    }
                    if let Some(reason) = budget.overrun() {
                        return Err(Halt::Analysis(reason));
                    }
                }
            }
            control.report(Progress { steps: self.analysis.steps(), pass: self.analysis.running().map(Into::into) });
        }
        Ok(())
    }
}

/// The probe's pipe, cut into frames. The bytes from `start` to `end` are still to be handed out.
struct Frames {
    pipe: PipeReader,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    largest_frame: u64,
    bytes_left: u64,
    may_pause: bool,
    reads: u32,
    last_read: usize,
}

impl Frames {
    fn new(pipe: PipeReader, trace_size: Option<u64>, may_pause: bool) -> Self {
        Frames {
            pipe,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            largest_frame: trace_size.unwrap_or(LARGEST_FRAME),
            bytes_left: trace_size.map_or(u64::MAX, |size| size.saturating_mul(FACTS_PER_TRACE_BYTE)),
            may_pause,
            reads: 0,
            last_read: 0,
        }
    }

    /// Reads more. False at the end, where a frame that a crash cut short is left unread.
    fn fill(&mut self) -> io::Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.buffer.len() - self.end < PIPE_SIZE {
            // Fresh zeroed memory costs nothing until it is used, as `resize` would.
            let mut larger = vec![0; 2 * (self.end + PIPE_SIZE)];
            larger[..self.end].copy_from_slice(&self.buffer[..self.end]);
            self.buffer = larger;
        }
        self.reads = self.reads.saturating_add(1);
        let amid_frame = self.end > 0;
        if self.may_pause && self.reads > READS_BEFORE_PAUSES && self.last_read < PIPE_SIZE / 16 && !amid_frame {
            std::thread::sleep(PAUSE);
        }
        self.last_read = loop {
            match self.pipe.read(&mut self.buffer[self.end..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => break read?,
            }
        };
        self.end += self.last_read;
        Ok(self.last_read > 0)
    }

    fn next(&mut self) -> std::result::Result<Option<&[u8]>, Halt> {
        let Some((length, rest)) = self.buffer[self.start..self.end].split_first_chunk() else { return Ok(None) };
        let length = u32::from_le_bytes(*length);
        if u64::from(length) > self.largest_frame.min(self.bytes_left) {
            return Err(Halt::TraceSize);
        }
        let Some(frame) = rest.get(..length as usize) else { return Ok(None) };
        self.start += size_of::<u32>() + frame.len();
        self.bytes_left -= u64::from(length);
        Ok(Some(frame))
    }
}

/// A write fails only if LLVM has ended, which its exit then explains.
fn send(pipe: &mut PipeWriter, value: &impl serde::Serialize) {
    let Ok(mut frame) = postcard::to_extend(value, vec![0; size_of::<u32>()]) else { return };
    let length = (frame.len() - size_of::<u32>()) as u32;
    frame[..size_of::<u32>()].copy_from_slice(&length.to_le_bytes());
    let _ = pipe.write_all(&frame);
}

fn garbled(cause: impl ToString) -> Halt {
    Halt::Garbled(cause.to_string())
}
