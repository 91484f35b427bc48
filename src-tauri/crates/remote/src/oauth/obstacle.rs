//! What keeps a sign-in from working.

/// It has not been masked.
#[derive(Debug, Clone)]
pub(super) struct Obstacle {
    pub reason: String,
    /// The body of the response that `reason` ends with.
    pub quoted: Option<String>,
    /// No second try by Scry would go differently.
    pub is_lasting: bool,
}

impl Obstacle {
    pub fn passing(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), quoted: None, is_lasting: false }
    }

    pub fn lasting(reason: impl ToString) -> Self {
        Self { is_lasting: true, ..Self::passing(reason) }
    }
}
