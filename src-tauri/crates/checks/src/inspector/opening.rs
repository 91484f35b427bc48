//! The results of the handshake and of discovery.

use scry_wire::{
    Direction,
    json::{Json, Object},
};

use super::{Features, Inspector, Lacks, Open, is_a};
use crate::{Revision, finding::Notes, rules::*};

impl Inspector {
    /// Says whether the result opens the conversation.
    pub(super) fn greeting(&mut self, open: &Open, result: &Object, notes: &mut Notes) -> bool {
        let capabilities = result.get("capabilities").filter(|found| found.type_name() == "object");
        if open.method == "initialize" {
            self.handshake(result, notes);
        } else if !result.has("supportedVersions") && !result.has("resultType") {
            // An older server that answers anything has not thereby claimed the new revision.
            return false;
        } else {
            self.revision = open.revision;
            let versions = result.get("supportedVersions").map(Json::items).unwrap_or_default();
            if versions.is_empty() || capabilities.is_none() {
                let missing = if versions.is_empty() { "supportedVersions" } else { "capabilities" };
                notes.add(&DISCOVERY_INVALID, format!("The result of `server/discover` has no `{missing}`"));
            }
        }
        self.server = capabilities.map(|capabilities| Features::of(&capabilities.object()));
        self.lacks[Direction::ServerToClient as usize] =
            capabilities.map(|capabilities| Lacks::of(&capabilities.object())).unwrap_or_default();
        true
    }

    fn handshake(&mut self, result: &Object, notes: &mut Notes) {
        let (version, info) = (result.string("protocolVersion"), result.object("serverInfo"));
        // Whatever version it names, a conversation that begins with a handshake is of the older kind.
        self.revision =
            version.as_deref().and_then(Revision::parse).map(|named| named.min(Revision::Nov2025));
        self.discovery_refused = false;
        if let Some(version) = version.as_ref().filter(|_| self.revision.is_none()) {
            notes.add(&VERSION_UNKNOWN, format!("The server chose the version {}", notes.quote(version)));
        }
        let required = [
            ("protocolVersion", version.is_some()),
            ("capabilities", is_a(result.get("capabilities"), "object")),
            ("serverInfo.name", is_a(info.get("name"), "string")),
            ("serverInfo.version", is_a(info.get("version"), "string")),
        ];
        for (field, _) in required.iter().filter(|(_, present)| !present) {
            notes.add(&HANDSHAKE_INVALID, format!("The result of `initialize` has no `{field}`"));
        }
    }
}
