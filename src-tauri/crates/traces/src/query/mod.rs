//! Reading `traces.db`: a file per thing that is asked for.

pub(crate) mod calendar;
mod calls;
mod connections;
mod detail;
pub(crate) mod exchange;
mod follow;
mod frames;
mod notices;
mod overview;
mod selection;
mod timeline;

pub use calls::{Call, CallProgress, Counts, Page, Sort, Source};
pub use connections::{Connection, ConnectionDetail, ConnectionState, Recording};
pub use detail::{CallDetail, ProgressUpdate};
pub use follow::Follower;
pub use frames::{Frame, OutputLine};
pub use notices::{Notice, NoticeId, NoticeKind, unstored_gaps};
pub use overview::{Latency, Overview, ServerSummary};
pub use selection::{Scope, Selection};
pub use timeline::{Bucket, ServerCount, Timeline};
