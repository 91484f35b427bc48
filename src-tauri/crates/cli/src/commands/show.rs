#[derive(clap::Args)]
pub struct Args {}
impl Args {
    pub fn run(self, _data: &scry_home::DataDir) -> anyhow::Result<std::process::ExitCode> {
        anyhow::bail!("not written yet")
    }
}
