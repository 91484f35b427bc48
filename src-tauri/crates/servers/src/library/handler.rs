//! The requests other than tool calls: resources, prompts and completion.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CompleteRequestParams, CompleteResult, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
        ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, PaginatedRequestParams, Prompt,
        PromptArgument, PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
        Reference, Role, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::Value;

use super::{Desk, LibraryServer, content, prompts, recall, resources};
use crate::{
    ContentType, ContextSubject, Error, ItemQuery, ItemSummary, SortBy, SortOrder, template::Values, text,
};

const PAGE: u32 = 200;

type Context = RequestContext<RoleServer>;
type Cursor = Option<PaginatedRequestParams>;

impl ServerHandler for LibraryServer {
    fn get_info(&self) -> ServerConfig {
        let offered = ServerCapabilities::builder().enable_completions().enable_prompts().enable_resources();
        let offered = offered.enable_resources_subscribe().enable_resources_list_changed();
        let (instructions, offered) = match self.subject {
            ContextSubject::Content => (content::INSTRUCTIONS, offered),
            ContextSubject::Prompts => (prompts::INSTRUCTIONS, offered.enable_prompts_list_changed()),
        };
        scry_serve::info(self.subject.name(), instructions, offered.build())
    }

    async fn list_resources(&self, cursor: Cursor, _: Context) -> Result<ListResourcesResult, ErrorData> {
        let (items, next_cursor) = self.page(self.subject.types(), cursor).await?;
        let mut listed =
            ListResourcesResult::with_all_items(items.into_iter().map(resources::listed).collect());
        listed.next_cursor = next_cursor;
        Ok(listed)
    }

    async fn list_resource_templates(
        &self,
        cursor: Cursor,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let templates = self.subject.types().iter().copied().map(resources::template).collect();
        scry_serve::one_page(cursor).map(|()| ListResourceTemplatesResult::with_all_items(templates))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let missing =
            ErrorData::resource_not_found(format!("There is no resource `{:.200}`.", request.uri), None);
        let subject = self.subject;
        let contents = self.at_desk(move |desk| resources::read(desk, subject, &request.uri)).await?;
        Ok(ReadResourceResult::new(vec![contents.ok_or(missing)?]).into())
    }

    async fn list_prompts(&self, cursor: Cursor, _: Context) -> Result<ListPromptsResult, ErrorData> {
        if self.subject == ContextSubject::Content {
            return scry_serve::one_page(cursor)
                .map(|()| ListPromptsResult::with_all_items(vec![recall::prompt()]));
        }
        let (items, next_cursor) = self.page(&[ContentType::Prompt], cursor).await?;
        let mut listed = ListPromptsResult::with_all_items(items.into_iter().map(prompt).collect());
        listed.next_cursor = next_cursor;
        Ok(listed)
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let given = request.arguments.into_iter().flatten().filter(|(_, value)| !value.is_null());
        let as_text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let values: Values = given.map(|(name, value)| (name, as_text(value))).collect();
        let subject = self.subject;
        let render = move |desk: &mut Desk| {
            if subject == ContextSubject::Content {
                return recall::get(desk, &request.name, &values);
            }
            let prompt = desk.library.prompt(&request.name)?;
            let text = desk.library.use_prompt(&prompt, &values)?;
            desk.given.remember(values);
            let mut result = GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]);
            result.description = text::unless_blank(&prompt.fields.description);
            Ok(result)
        };
        Ok(self.at_desk(render).await?.into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        _: Context,
    ) -> Result<CompleteResult, ErrorData> {
        let (subject, typed) = (self.subject, request.argument);
        let offer = move |desk: &mut Desk| match request.r#ref {
            Reference::Prompt(prompt) if subject == ContextSubject::Prompts => {
                desk.complete_argument(&prompt.name, &typed)
            }
            Reference::Prompt(prompt) => desk.complete_topic(&prompt.name, &typed),
            Reference::Resource(template)
                if let Some((kind, _)) = resources::split(subject, &template.uri) =>
            {
                desk.complete_uri(kind, &typed.value)
            }
            _ => Err(Error::invalid("ref", "is not a prompt or a resource template of this server")),
        };
        scry_serve::completions(self.at_desk(offer).await?)
    }
}

impl LibraryServer {
    /// Off the runtime's thread, because SQLite may wait for another process.
    async fn at_desk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Desk) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let server = self.clone();
        match tokio::task::spawn_blocking(move || work(&mut server.desk())).await {
            Ok(Ok(done)) => Ok(done),
            Ok(Err(error)) if error.is_storage() => Err(ErrorData::internal_error(error.to_string(), None)),
            Ok(Err(error)) => Err(ErrorData::invalid_params(error.to_string(), None)),
            Err(panic) => Err(ErrorData::internal_error(panic.to_string(), None)),
        }
    }

    /// Active items, the oldest first: neither a use, an edit nor a new item then shifts the pages.
    async fn page(
        &self,
        types: &[ContentType],
        cursor: Cursor,
    ) -> Result<(Vec<ItemSummary>, Option<String>), ErrorData> {
        let offset = cursor.and_then(|page| page.cursor).map_or(Ok(0), |cursor| cursor.parse::<u32>());
        let offset = offset
            .map_err(|_| ErrorData::invalid_params("`cursor` is not one that this server gave.", None))?;
        let (sort_by, sort_order) = (Some(SortBy::CreatedAt), Some(SortOrder::Asc));
        let query = ItemQuery {
            types: types.to_vec(),
            sort_by,
            sort_order,
            offset,
            limit: PAGE,
            ..ItemQuery::default()
        };
        let found = self.at_desk(move |desk| desk.library.list(&query)).await?;
        let next = offset.saturating_add(PAGE);
        Ok((found.items, (next < found.total).then(|| next.to_string())))
    }
}

fn prompt(item: ItemSummary) -> Prompt {
    let argument = |declared: crate::PromptArgument| {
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
