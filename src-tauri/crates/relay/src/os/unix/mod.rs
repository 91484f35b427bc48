pub mod endpoint;
mod pipes;
mod process;
mod session;
mod signals;

pub use pipes::*;
pub use process::*;
pub use session::sweep;
pub use signals::{Signals, asks_to_stop, exit_as, fatal_signal, interrupt_read};
