//! What the window can ask for. [`table`] has a row for each command.
//!
//! After changing a command or its types, run `SCRY_WRITE_BINDINGS=1 cargo test --lib bindings`.

#[macro_use]
mod declare;
mod dialogs;
mod payloads;
mod table;

use tauri_specta::Builder;

pub fn bindings() -> Builder<tauri::Wry> {
    Builder::new()
        .constant("FAILURES", scry_wire::Status::FAILURES)
        .constant("PROGRESS_UPDATES", scry_api::calls::PROGRESS_UPDATES)
        .commands(table::all())
        .events(crate::events::all())
        // Ids, counts and sizes stay far below 2^53, and payloads travel as text.
        .dangerously_cast_bigints_to_number()
        // One TypeScript type per Rust type, rather than one for each direction.
        .disable_serde_phases()
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    #[test]
    fn bindings_are_current() {
        let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("ui/src/bindings.ts");
        let dir = tempfile::tempdir().unwrap();
        let fresh = dir.path().join("bindings.ts");
        super::bindings().export(specta_typescript::Typescript::default(), &fresh).unwrap();
        if std::env::var_os("SCRY_WRITE_BINDINGS").is_some() {
            fs::copy(&fresh, &committed).unwrap();
        }
        assert!(
            fs::read(fresh).unwrap() == fs::read(committed).unwrap(),
            "ui/src/bindings.ts is stale; run `SCRY_WRITE_BINDINGS=1 cargo test --lib bindings`"
        );
    }
}
