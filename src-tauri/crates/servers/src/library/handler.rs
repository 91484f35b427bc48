//! The requests other than tool calls: resources, prompts and completion.

use rmcp::{
    ErrorData,
    model::{
        ArgumentInfo, GetPromptResult, Prompt, PromptArgument, Reference, Resource, ResourceContents,
        ResourceTemplate,
    },
};
use scry_api::{
    contexts::ContextSubject,
    library::{self, ItemQuery, ItemSummary, LibraryError, SortBy, SortOrder, text},
};
use scry_serve::{Handler, Page, Values, invalid_params, not_found, one_page, user_message};

use super::{LibraryServer, lock, recall, resources};
use crate::rpc_error;

const PAGE: u32 = 200;

impl Handler for LibraryServer {
    fn resources(&self, cursor: Option<String>) -> Result<Page<Resource>, ErrorData> {
        self.page(cursor, resources::listed)
    }

    fn resource_templates(&self) -> Vec<ResourceTemplate> {
        self.subject.types().iter().copied().map(resources::template).collect()
    }

    fn read(&self, uri: &str) -> Result<ResourceContents, ErrorData> {
        resources::read(self, uri)
            .map_err(rpc_error)?
            .ok_or_else(|| not_found(format!("There is no resource `{uri:.200}`.")))
    }

    fn prompts(&self, cursor: Option<String>) -> Result<Page<Prompt>, ErrorData> {
        match self.subject {
            ContextSubject::Content => one_page(cursor, vec![recall::prompt()]),
            ContextSubject::Prompts => self.page(cursor, prompt),
        }
    }

    fn prompt(&self, name: &str, values: Values) -> Result<GetPromptResult, ErrorData> {
        let context = self.context();
        if self.subject == ContextSubject::Content {
            return recall::get(&context, name, &values).map_err(rpc_error);
        }
        let prompt = library::prompt(&context, name).map_err(rpc_error)?;
        let mut result = user_message(library::use_prompt(&context, &prompt, &values).map_err(rpc_error)?);
        result.description = text::unless_blank(&prompt.fields.description);
        lock(&self.given).remember(values);
        Ok(result)
    }

    fn complete(&self, of: Reference, typed: ArgumentInfo) -> Result<Vec<String>, ErrorData> {
        let offered = match of {
            Reference::Prompt(prompt) if self.subject == ContextSubject::Prompts => {
                self.complete_argument(&prompt.name, &typed)
            }
            Reference::Prompt(prompt) => self.complete_topic(&prompt.name, &typed),
            Reference::Resource(template)
                if let Some((kind, _)) = resources::split(self.subject, &template.uri) =>
            {
                library::complete(&self.context(), kind, &typed.value)
            }
            _ => {
                Err(LibraryError::invalid("ref", "is not a prompt or a resource template of this server")
                    .into())
            }
        };
        offered.map_err(rpc_error)
    }
}

impl LibraryServer {
    /// Active items, the oldest first: neither a use, an edit nor a new item then shifts the pages.
    fn page<T>(&self, cursor: Option<String>, show: fn(ItemSummary) -> T) -> Result<Page<T>, ErrorData> {
        let offset = cursor.map_or(Ok(0), |cursor| cursor.parse::<u32>());
        let offset = offset.map_err(|_| invalid_params("`cursor` is not one that this server gave."))?;
        let (types, sort_by, sort_order) =
            (self.subject.types().to_vec(), Some(SortBy::CreatedAt), Some(SortOrder::Asc));
        let query = ItemQuery { types, sort_by, sort_order, offset, limit: PAGE, ..ItemQuery::default() };
        let (found, next) =
            (library::search(&self.context(), &query).map_err(rpc_error)?, offset.saturating_add(PAGE));
        Ok((found.items.into_iter().map(show).collect(), (next < found.total).then(|| next.to_string())))
    }
}

fn prompt(item: ItemSummary) -> Prompt {
    let argument = |declared: library::PromptArgument| {
        let mut argument = PromptArgument::new(declared.name).with_required(declared.required);
        argument.description = declared.description;
        argument
    };
    // Clients show the description in their menus.
    let description =
        [&item.description, &item.title, &item.preview].into_iter().find(|text| !text.is_empty());
    let description = description.map(|text| text::one_line(text::opening(text)));
    let mut prompt =
        Prompt::new(item.name, description, Some(item.arguments.into_iter().map(argument).collect()));
    prompt.title = text::unless_blank(&item.title);
    prompt
}
