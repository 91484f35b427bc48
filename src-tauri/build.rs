fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=src-tauri/build.rs");
    // Relocated at its start, the program's tables would be 1.4 MB of private memory in every relay and watchdog.
    // At a fixed address they are shared. Its heap, its stacks and its libraries are still placed at random.
    if std::env::var("TARGET")?.ends_with("linux-gnu") {
        println!("cargo:rustc-link-arg-bin=scry=-no-pie");
    }
    #[cfg(feature = "app")]
    app::build()?;
    Ok(())
}

#[cfg(feature = "app")]
mod app {
    use std::{error::Error, path::Path, process::Command};

    pub fn build() -> Result<(), Box<dyn Error>> {
        if !tauri_build::is_dev() {
            // `cargo install` starts from a bare checkout, and the window embeds the built UI.
            if !Path::new("ui/dist/index.html").exists() {
                npm(&["ci", "--include=dev"])?;
                npm(&["run", "build", "--workspace", "ui"])?;
            }
            println!("cargo:rerun-if-changed=ui/dist");
        }
        println!("cargo:rerun-if-changed=src-tauri/capabilities");
        let attributes =
            tauri_build::Attributes::new().capabilities_path_pattern("src-tauri/capabilities/**/*");
        Ok(tauri_build::try_build(attributes)?)
    }

    fn npm(args: &[&str]) -> Result<(), Box<dyn Error>> {
        let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
        let status = Command::new(program).args(args).status().map_err(|cause| {
            format!("the window needs Node.js and npm ({cause}); --no-default-features builds `scry` alone")
        })?;
        if status.success() { Ok(()) } else { Err(format!("`npm {}` failed", args.join(" ")).into()) }
    }
}
