//! Prompt templates: Jinja with every variable declared, and with bounds on work, memory and output.

use std::{
    collections::{BTreeMap, BTreeSet},
    io, thread,
};

use minijinja::{
    AutoEscape, Environment, ErrorKind, Template, UndefinedBehavior, Value,
    machinery::{Token, tokenize},
    syntax::SyntaxConfig,
};
use serde::Serialize;

use crate::PromptArgument;

const SOURCE_BYTES: usize = 256 << 10;
const OUTPUT_BYTES: usize = 1 << 20;
/// A unit pays for one instruction or 64 bytes, so this bounds memory too, at 32 MB.
const FUEL: u64 = 500_000;
/// The engine recurses over expressions and values, whose depth only the bounds above limit. Pages of the
/// stack that are not reached cost nothing.
const STACK_BYTES: usize = 256 << 20;
/// Compiling takes no fuel, and its time grows with the square of an expression's length.
const TAG_TOKENS: usize = 1000;
const MOST_ARGUMENTS: usize = 100;

/// Arguments by name.
pub type Values = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line} of the template: ")).unwrap_or_default())]
pub struct TemplateProblem {
    pub message: String,
    pub line: Option<u32>,
}

/// How a template that is still being written would come out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, specta::Type)]
pub struct PromptPreview {
    /// A required or undeclared variable without a value stands as `‹name›`.
    pub text: Option<String>,
    /// Why the prompt cannot be saved or rendered as it is.
    pub problem: Option<TemplateProblem>,
    /// Variables that no argument declares.
    pub undeclared: Vec<String>,
    /// Arguments that the template does not use.
    pub unused: Vec<String>,
}

fn problem(message: impl Into<String>) -> TemplateProblem {
    TemplateProblem { message: message.into(), line: None }
}

impl From<minijinja::Error> for TemplateProblem {
    fn from(error: minijinja::Error) -> Self {
        let message = match (error.kind(), error.detail()) {
            (ErrorKind::OutOfFuel, _) => "rendering takes too much work or memory".to_owned(),
            (ErrorKind::WriteFailure, _) => format!("the result is longer than {} MiB", OUTPUT_BYTES >> 20),
            (kind, Some(detail)) => format!("{kind}: {detail:.200}"),
            (kind, None) => kind.to_string(),
        };
        Self { message, line: error.line().map(|line| line as u32) }
    }
}

/// The variables that `source` takes from its arguments, in alphabetical order.
pub fn variables(source: &str) -> Result<Vec<String>, TemplateProblem> {
    with_template(source, |template| Ok(VariableUse::of(template, &[]).undeclared))
}

/// Whether `source` parses, and uses exactly the declared arguments.
pub fn check(source: &str, arguments: &[PromptArgument]) -> Result<(), TemplateProblem> {
    with_template(source, |template| VariableUse::of(template, arguments).check(arguments))
}

pub fn render(
    source: &str,
    arguments: &[PromptArgument],
    values: &Values,
) -> Result<String, TemplateProblem> {
    let declared = || arguments.iter().map(|argument| &argument.name);
    if let Some(unknown) = values.keys().find(|name| !declared().any(|known| known == *name)) {
        let known = if arguments.is_empty() { "none".to_owned() } else { listed(declared()) };
        return Err(problem(format!("`{unknown:.64}` is not an argument of this prompt. It takes {known}")));
    }
    let required = arguments.iter().filter(|argument| argument.required).map(|argument| &argument.name);
    let missing = listed(required.filter(|name| !values.contains_key(*name)));
    if !missing.is_empty() {
        return Err(problem(format!("the prompt needs a value for {missing}")));
    }
    let values = declared().map(|name| (name.clone(), values.get(name).cloned().unwrap_or_default()));
    with_template(source, |template| run(template, values.collect()))
}

/// Renders what it can of unsaved text, and says what would keep it from being saved.
pub fn preview(source: &str, arguments: &[PromptArgument], values: &Values) -> PromptPreview {
    let previewed = with_template(source, |template| {
        let usage = VariableUse::of(template, arguments);
        let declared = arguments.iter().map(|argument| (&argument.name, argument.required));
        let filled =
            declared.chain(usage.undeclared.iter().map(|name| (name, true))).map(|(name, needed)| {
                let given = values.get(name).filter(|value| !value.is_empty()).cloned();
                (name.clone(), given.or(needed.then(|| format!("‹{name}›"))).unwrap_or_default())
            });
        let text = run(template, filled.collect());
        let problem = usage.check(arguments).err().or(text.as_ref().err().cloned());
        Ok(PromptPreview { text: text.ok(), problem, undeclared: usage.undeclared, unused: usage.unused })
    });
    previewed.unwrap_or_else(|problem| PromptPreview { problem: Some(problem), ..PromptPreview::default() })
}

/// The texts that `source` compares an argument with or falls back on, as in `{% if tone == "formal" %}`.
pub fn choices(source: &str, argument: &str) -> Vec<String> {
    let mut choices = Vec::new();
    for tag in tags(source) {
        for place in
            (0..tag.len()).filter(|place| matches!(tag[*place], Token::Ident(name) if name == argument))
        {
            let ([Token::Eq | Token::Ne | Token::Ident("or"), values @ ..]
            | [Token::Ident("in"), Token::BracketOpen | Token::ParenOpen, values @ ..]
            | [Token::Pipe, Token::Ident("default"), Token::ParenOpen, values @ ..]) = &tag[place + 1..]
            else {
                continue;
            };
            choices.extend(values.iter().filter(|token| !matches!(token, Token::Comma)).map_while(|token| {
                match token {
                    Token::Str(text) => Some(text.to_string()),
                    Token::String(text) => Some(text.to_string()),
                    _ => None,
                }
            }));
        }
    }
    choices
}

/// The tokens inside each `{{ }}` and `{% %}`, as far as the source can be read.
fn tags(source: &str) -> Vec<Vec<Token<'_>>> {
    let mut tags = Vec::<Vec<_>>::new();
    for (token, _) in tokenize(source, false, SyntaxConfig::default()).map_while(Result::ok) {
        match token {
            Token::VariableStart | Token::BlockStart => tags.push(Vec::new()),
            Token::VariableEnd | Token::BlockEnd | Token::TemplateData(_) => {}
            token => tags.last_mut().into_iter().zip([token]).for_each(|(tag, token)| tag.push(token)),
        }
    }
    tags
}

/// How a template's variables and its declared arguments differ.
struct VariableUse {
    undeclared: Vec<String>,
    unused: Vec<String>,
}

impl VariableUse {
    fn of(template: &Template, arguments: &[PromptArgument]) -> Self {
        let used: BTreeSet<_> = template.undeclared_variables(false).into_iter().collect();
        let declared: BTreeSet<_> = arguments.iter().map(|argument| argument.name.clone()).collect();
        let state = template.new_state();
        Self {
            undeclared: used
                .difference(&declared)
                .filter(|name| state.lookup(name).is_none())
                .cloned()
                .collect(),
            unused: declared.difference(&used).cloned().collect(),
        }
    }

    fn check(&self, arguments: &[PromptArgument]) -> Result<(), TemplateProblem> {
        if arguments.len() > MOST_ARGUMENTS {
            return Err(problem(format!("a prompt takes at most {MOST_ARGUMENTS} arguments")));
        }
        for (place, PromptArgument { name, .. }) in arguments.iter().enumerate() {
            if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || name.contains([' ', '-', '.']) {
                return Err(problem(format!(
                    "`{name:.64}` cannot name an argument. Use letters, digits and `_`, starting with a letter"
                )));
            }
            if arguments[..place].iter().any(|earlier| earlier.name == *name) {
                return Err(problem(format!("the argument `{name:.64}` is declared twice")));
            }
        }
        match (listed(&self.undeclared), listed(&self.unused)) {
            (undeclared, _) if !undeclared.is_empty() => {
                Err(problem(format!("the template uses {undeclared}, which its arguments do not declare")))
            }
            (_, unused) if !unused.is_empty() => {
                Err(problem(format!("the arguments declare {unused}, which the template does not use")))
            }
            _ => Ok(()),
        }
    }
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().take(MOST_ARGUMENTS).map(|name| format!("`{name:.64}`")).collect::<Vec<_>>().join(", ")
}

fn with_template<T: Send>(
    source: &str,
    work: impl FnOnce(&Template) -> Result<T, TemplateProblem> + Send,
) -> Result<T, TemplateProblem> {
    if source.len() > SOURCE_BYTES {
        return Err(problem(format!("the template is longer than {} KiB", SOURCE_BYTES >> 10)));
    }
    if tags(source).iter().any(|tag| tag.len() > TAG_TOKENS) {
        return Err(problem(format!("an expression has more than {TAG_TOKENS} parts")));
    }
    let compile_and_work = || {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_syntax(SyntaxConfig::builder().keep_trailing_newline(true).build()?);
        environment.set_fuel(Some(FUEL));
        environment.set_recursion_limit(100);
        environment.set_debug(false);
        environment.remove_global("debug");
        work(&environment.template_from_str(source)?)
    };
    thread::scope(|scope| {
        let engine = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, compile_and_work);
        let engine = engine.map_err(|cause| problem(format!("cannot start the template engine: {cause}")))?;
        engine.join().unwrap_or_else(|_| Err(problem("the template engine failed")))
    })
}

fn run(template: &Template, values: Values) -> Result<String, TemplateProblem> {
    let mut output = Output(Vec::new());
    template.render_captured_to(Value::from(values), &mut output)?;
    Ok(String::from_utf8_lossy(&output.0).into_owned())
}

struct Output(Vec<u8>);

impl io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
