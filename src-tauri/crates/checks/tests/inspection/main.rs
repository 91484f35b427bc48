mod conversation;
mod eras;
mod messages;
mod schemas;
