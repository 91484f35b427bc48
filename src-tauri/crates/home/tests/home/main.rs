mod files;
mod text;
mod text_file;
mod watch;
