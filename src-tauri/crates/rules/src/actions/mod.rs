//! What each action does to a message. Which rules apply, and when, is the editor's business.

pub mod cap;
pub mod delay;
pub mod fail;
pub mod hide;
pub mod hint;
pub mod note;

use crate::splice::{Written, quote, text_block};

/// What Scry says in the server's place.
pub enum Reply {
    /// The members of a tool's result.
    Result(Written),
    Error {
        code: i32,
        message: String,
    },
}

impl Reply {
    pub fn tool_error<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let blocks: Vec<_> = texts.into_iter().map(text_block).collect();
        Self::Result(Written::from(&format!(r#""content":[{}],"isError":true"#, blocks.join(","))))
    }

    /// `id` is as the client wrote it.
    pub fn to(self, id: &[u8], is_modern: bool) -> Written {
        let mut message = Written::from(r#"{"jsonrpc":"2.0","id":"#);
        message.push(id);
        match self {
            Self::Result(members) => {
                message.push(if is_modern {
                    r#","result":{"resultType":"complete","#
                } else {
                    r#","result":{"#
                });
                message.append(&members);
            }
            Self::Error { code, message: text } => {
                message.push(format!(r#","error":{{"code":{code},"message":{}"#, quote(&text)));
            }
        }
        message.push("}}");
        message
    }
}
