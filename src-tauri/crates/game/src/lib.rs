//! The game's rules, saves, stories and narrators.
//!
//! | Part | Job |
//! |---|---|
//! | `rules` | Which step may follow which, field selectors, and the wording of changes. No I/O |
//! | [`Saves`] | The games in `library.db`, which several processes may play at once |
//! | [`moves`] | What each of the server's tools does. Each returns a [`GameReply`] |
//! | [`story`] | Story files: reading, checking and playing them |
//! | [`narrators`] | A story or a model that tells a game, as a client of that server |

pub mod moves;
pub mod narrators;
mod reply;
mod rules;
mod saves;
pub mod story;

pub use reply::*;
pub use rules::words;
pub use saves::{SaveError, SavedGame, Saves};
