#[derive(clap::Args)]
pub struct Args {}
impl Args {
    pub fn run(
        self,
        _data: Result<scry_home::DataDir, scry_home::Error>,
    ) -> anyhow::Result<std::process::ExitCode> {
        anyhow::bail!("not written yet")
    }
}
