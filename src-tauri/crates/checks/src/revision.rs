use serde::{Deserialize, Serialize};

/// A revision of the protocol, oldest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Revision {
    Nov2024,
    Mar2025,
    Jun2025,
    Nov2025,
    Jul2026,
}

impl Revision {
    pub const ALL: [Self; 5] = [Self::Nov2024, Self::Mar2025, Self::Jun2025, Self::Nov2025, Self::Jul2026];

    pub fn parse(version: &str) -> Option<Self> {
        // The official SDK still accepts this draft of the first revision.
        let version = if version == "2024-10-07" { Self::Nov2024.name() } else { version };
        Self::ALL.into_iter().find(|revision| revision.name() == version)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Nov2024 => "2024-11-05",
            Self::Mar2025 => "2025-03-26",
            Self::Jun2025 => "2025-06-18",
            Self::Nov2025 => "2025-11-25",
            Self::Jul2026 => "2026-07-28",
        }
    }

    /// Whether it has no handshake, so that each request says who sends it.
    pub fn is_modern(self) -> bool {
        self >= Self::Jul2026
    }
}
