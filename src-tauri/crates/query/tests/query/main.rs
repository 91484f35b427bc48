//! Filters, pages and charts, over real journals and a real database.

mod causes;
mod charts;
mod filters;
mod narrowing;
mod scale;
mod search;
mod turns;
