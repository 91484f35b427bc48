//! The tools for prompts.

use schemars::JsonSchema;
use scry_api::{
    contexts::PromptContext,
    library::{self, ContentType, ItemDraft, PromptArgument},
};
use scry_serve::{Answer, Failure, Spec, Toolbox};
use serde::Deserialize;

use super::{
    LibraryServer,
    editing::{Labels, Replacement, Update, declare, set},
    lookup::{Lines, Search},
};

pub const INSTRUCTIONS: &str = "The user's prompt templates, which clients also offer as MCP prompts. Call \
    get_context first. In one answer it gives the counts, the top tags, the saved filters in the user's order of \
    priority, the common argument names, and the prompts recently used, created and modified. Then find prompts \
    with search_prompts and read one with get_prompt_content. Templates are Jinja, and declare exactly the \
    variables that they use. Reuse the user's tags and argument names in create_prompt. Use edit_prompt_content \
    for a small change, and update_prompt with expected_updated_at for a larger one.";

#[derive(Deserialize, JsonSchema)]
struct Named {
    /// The prompt's name.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct GetContent {
    #[serde(flatten)]
    prompt: Named,
    #[serde(flatten)]
    lines: Lines,
}

#[derive(Deserialize, JsonSchema)]
struct Declared {
    /// The whole list: one for each variable of the template.
    arguments: Option<Vec<PromptArgument>>,
}

#[derive(Deserialize, JsonSchema)]
struct CreatePrompt {
    /// Unique and without spaces, such as code-review.
    name: String,
    /// A Jinja template, such as `Review {{ code }}`.
    content: String,
    #[serde(flatten)]
    declared: Declared,
    #[serde(flatten)]
    labels: Labels,
}

#[derive(Deserialize, JsonSchema)]
struct EditContent {
    #[serde(flatten)]
    prompt: Named,
    #[serde(flatten)]
    replacement: Replacement,
    #[serde(flatten)]
    declared: Declared,
}

#[derive(Deserialize, JsonSchema)]
struct UpdatePrompt {
    #[serde(flatten)]
    prompt: Named,
    /// Renames the prompt.
    new_name: Option<String>,
    #[serde(flatten)]
    declared: Declared,
    #[serde(flatten)]
    update: Update,
}

pub(super) fn tools() -> Toolbox<LibraryServer> {
    let get_context = Spec::reads(
        "get_context",
        "Call this first. Summarises the user's prompts: counts, top tags, saved filters in the user's order, \
         common argument names, and the prompts recently used, created and modified, with arguments and previews.",
    );
    Toolbox::default()
        .tool(get_context.output::<PromptContext>(), LibraryServer::get_context)
        .tool(Spec::reads("search_prompts", "Finds prompts by words, tags or a saved filter. Gives previews; get_prompt_content gives the template."), search_prompts)
        .tool(Spec::reads("get_prompt_content", "Reads a prompt's template and arguments, without rendering it."), get_content)
        .tool(Spec::reads("get_prompt_metadata", "Reads a prompt's title, arguments, tags and times, without its template."), get_metadata)
        .tool(Spec::reads("list_tags", "Lists the tags of prompts, the most used first."), LibraryServer::list_tags)
        .tool(Spec::reads("list_filters", "Lists the saved filters in the user's order, with ids for search_prompts."), LibraryServer::list_filters)
        .tool(Spec::adds("create_prompt", "Saves a new prompt template."), create_prompt)
        .tool(Spec::changes("edit_prompt_content", "Replaces one passage of a template. Give `arguments` if its variables change."), edit_content)
        .tool(Spec::changes("update_prompt", "Replaces the given fields of a prompt, and keeps the others."), update_prompt)
}

fn search_prompts(server: &LibraryServer, search: Search) -> Result<Answer, Failure> {
    server.search(&[ContentType::Prompt], search)
}

fn get(server: &LibraryServer, prompt: &Named, lines: Option<Lines>) -> Result<Answer, Failure> {
    let prompt = library::prompt(&server.context(), &prompt.name)?;
    Answer::json(&server.hand_out(&prompt, lines)?)
}

fn get_content(server: &LibraryServer, given: GetContent) -> Result<Answer, Failure> {
    get(server, &given.prompt, Some(given.lines))
}

fn get_metadata(server: &LibraryServer, prompt: Named) -> Result<Answer, Failure> {
    get(server, &prompt, None)
}

fn create_prompt(server: &LibraryServer, given: CreatePrompt) -> Result<Answer, Failure> {
    let arguments = given.declared.arguments.unwrap_or_default();
    let draft = ItemDraft { name: given.name, content: given.content, arguments, ..ItemDraft::default() };
    server.create(ContentType::Prompt, given.labels, draft)
}

fn edit_content(server: &LibraryServer, given: EditContent) -> Result<Answer, Failure> {
    let id = library::prompt(&server.context(), &given.prompt.name)?.head.id;
    server.replace(&id, &given.replacement, given.declared.arguments)
}

fn update_prompt(server: &LibraryServer, given: UpdatePrompt) -> Result<Answer, Failure> {
    let id = library::prompt(&server.context(), &given.prompt.name)?.head.id;
    server.update(&id, given.update, |draft| {
        set(&mut draft.name, &given.new_name);
        declare(draft, given.declared.arguments.clone());
    })
}
