//! Notices and reports, over real journals and a real database.

mod agreement;
mod compare;
mod lessons;
mod live;
mod notices;
mod rules;
mod tokens;
