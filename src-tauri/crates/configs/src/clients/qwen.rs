//! Qwen Code binds its approval of a project's server to the entry's text, so an edit withdraws it.

use super::{QWEN_NAME, settings};
use crate::{
    ConfigScope, Machine,
    discovery::Source,
    format, project_of,
    system::{is_folder, shell_word},
};

/// What the user has to do after the entries called `edited` have changed in `source`.
pub fn restart(machine: &Machine, source: &Source, edited: &[String]) -> Option<String> {
    let is_qwens = source.client.name == Some(QWEN_NAME) && source.location.scope != ConfigScope::Agent;
    let project = source.project.as_deref().filter(|_| is_qwens || project_of(&source.path).is_some())?;
    let file = settings::QWEN_APPROVALS
        .iter()
        .flat_map(|location| location.locate(&machine.home, None).files)
        .next()?;
    let approvals = format::read_settings(&file).unwrap_or_default();
    let is_approved = |name: &&String| {
        let mut projects = approvals.as_object().into_iter().flatten();
        projects.any(|(key, servers)| {
            // On Windows it keeps the path in lower case.
            let is_here =
                is_folder(key.as_ref(), project) || *key == project.to_string_lossy().to_lowercase();
            is_here && servers[name.as_str()]["status"] == "approved"
        })
    };
    let steps = edited.iter().filter(|name| is_qwens || is_approved(name));
    let steps = Vec::from_iter(steps.map(|name| format!("`qwen mcp approve {}`", shell_word(name))));
    let steps = Some(steps.join(" and ")).filter(|steps| !steps.is_empty())?;
    Some(match is_qwens {
        true => format!("Run {steps}, then restart Qwen Code"),
        false => format!("Run {steps} for Qwen Code, then restart it and Claude Code"),
    })
}
