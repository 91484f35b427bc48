#![cfg(feature = "app")]
pub fn run() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
