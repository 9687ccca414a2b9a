//! Ctrl-C, for a command that has files to remove before it ends.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

use engine::Control;

static CONTROL: OnceLock<Control> = OnceLock::new();
static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// Runs `work` with a control that Ctrl-C, `kill` or a hang-up cancels. Once `work` has returned, and so tidied up,
/// the process ends by that signal, as a shell expects. A second signal does not wait.
pub fn tidying_up<T>(work: impl FnOnce(&Control) -> T) -> T {
    let control = CONTROL.get_or_init(Control::default);
    let signals = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
    let earlier = signals.map(|signal| set_handler(signal, cancel as extern "C" fn(i32) as libc::sighandler_t));
    let restore = |which: &dyn Fn(libc::sighandler_t) -> bool| {
        for (signal, handler) in signals.into_iter().zip(earlier).filter(|&(_, handler)| which(handler)) {
            set_handler(signal, handler);
        }
    };
    // As under `nohup`.
    restore(&|handler| handler == libc::SIG_IGN);
    let done = work(control);
    restore(&|_| true);
    if let signal @ 1.. = CAUGHT.load(Ordering::Relaxed) {
        // SAFETY: takes a plain integer.
        unsafe { libc::raise(signal) };
    }
    done
}

extern "C" fn cancel(signal: i32) {
    CAUGHT.store(signal, Ordering::Relaxed);
    set_handler(signal, libc::SIG_DFL);
    if let Some(control) = CONTROL.get() {
        control.cancel();
    }
}

/// Gives the handler that it replaces.
fn set_handler(signal: i32, handler: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: the only function that is set is `cancel`, which uses atomics and this call alone.
    unsafe { libc::signal(signal, handler) }
}
