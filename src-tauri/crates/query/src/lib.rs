//! Reading `traces.db`: a module for each thing that is asked for.
//!
//! A [`Selection`] is the one way to choose calls. [`sql`] turns its filter into SQL, and [`scan`] answers what it
//! can from packed blocks instead of rows.

mod calendar;
pub mod calls;
pub mod causes;
pub mod connections;
pub mod definitions;
pub mod delivered;
pub mod detail;
pub mod exported;
pub mod findings;
pub mod follow;
pub mod frames;
pub mod groups;
pub mod handshakes;
pub mod heat;
pub mod lead_up;
pub mod narrowing;
pub mod overview;
mod percentiles;
pub mod projects;
mod ranking;
pub mod received;
pub mod reports;
pub mod scan;
mod selection;
pub mod series;
mod sql;
mod tally;
pub mod timeline;
pub mod turn;
pub mod turns;
pub mod values;

pub use scry_db::{Db, Error};
pub use selection::{Scope, Selection, rolling};
pub use tally::{AgentName, Latency};
