//! The playbook that recorded traffic gives.

pub mod tools;
