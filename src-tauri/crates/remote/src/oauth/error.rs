//! What keeps a sign-in from working.

/// It has not been masked.
#[derive(Debug, Clone)]
pub(super) struct SignInError {
    pub reason: String,
    /// The body of the response that `reason` ends with.
    pub quoted: Option<String>,
    /// No second try by Scry would go differently.
    pub is_permanent: bool,
}

impl SignInError {
    pub fn transient(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), quoted: None, is_permanent: false }
    }

    pub fn permanent(reason: impl ToString) -> Self {
        Self { is_permanent: true, ..Self::transient(reason) }
    }
}
