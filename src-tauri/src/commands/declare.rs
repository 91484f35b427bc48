/// Makes a Tauri command of each row, and `all()`, which lists them. The first line names what a row may use.
///
/// | Group | Runs | Gives |
/// |---|---|---|
/// | `queries` | As `blocking`, and the page may stop it by a last argument, its ticket | A `Result` |
/// | `blocking` | On a thread of its own, where it may wait for files and locks, with a `Context` | A `Result` |
/// | `asynchronous` | On the async runtime | A `Result` |
/// | `immediate` | On the main thread, in the order asked | Its type as written |
macro_rules! commands {
    ($names:tt $($group:ident { $($(#[$($doc:tt)*])* $name:ident $arguments:tt -> $answer:ty = $body:expr;)* })*) => {
        $($(commands!(@$group $names [$(#[$($doc)*])*] $name $arguments $answer, $body);)*)*

        pub fn all() -> tauri_specta::Commands<tauri::Wry> {
            tauri_specta::collect_commands![$($($name),*),*]
        }
    };
    (@queries [$app:ident, $handle:ident, $context:ident] $docs:tt $name:ident ($($argument:ident: $kind:ty),*) $answer:ty, $body:expr) => {
        commands!(@asynchronous [$app, $handle, $context] $docs $name ($($argument: $kind,)* ticket: Option<Ticket>) $answer,
            App::blocking($handle, ticket, move |$app, $handle, $context| $body).await);
    };
    (@blocking [$app:ident, $handle:ident, $context:ident] $docs:tt $name:ident $arguments:tt $answer:ty, $body:expr) => {
        commands!(@asynchronous [$app, $handle, $context] $docs $name $arguments $answer,
            App::blocking($handle, None, move |$app, $handle, $context| $body).await);
    };
    (@asynchronous $names:tt $docs:tt $name:ident $arguments:tt $answer:ty, $body:expr) => {
        commands!(@function [async] $names $docs $name $arguments Result<$answer>, $body);
    };
    (@immediate $names:tt $docs:tt $name:ident $arguments:tt $answer:ty, $body:expr) => {
        commands!(@function [] $names $docs $name $arguments $answer, $body);
    };
    (@function [$($async:tt)?] [$app:ident, $handle:ident, $context:ident] [$($docs:tt)*] $name:ident ($($argument:ident: $kind:ty),*) $answer:ty, $body:expr) => {
        $($docs)*
        #[tauri::command]
        #[specta::specta]
        #[allow(unused_variables)]
        $($async)? fn $name($handle: tauri::AppHandle, $($argument: $kind),*) -> $answer {
            let ($app, $handle) = (App::of(&$handle), &$handle);
            $body
        }
    };
}
