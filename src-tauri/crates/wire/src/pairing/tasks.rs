//! Tasks: a call that is answered with a handle, and whose result is then polled for.
//!
//! Revision 2025-11-25 nests the handle under `task` and gives the result through `tasks/result`.
//! Revision 2026-07-28 has a flat handle and puts the result in the task's state.

use serde::{Deserialize, Serialize};

use super::{CallId, Pairing, Role, Status, key};
use crate::{
    Body, Direction,
    json::{Json, Object},
};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Poll {
    Get,
    Result,
    Update,
    Cancel,
}

impl Pairing {
    /// If `result` is a task's handle, the call goes on as that task.
    pub(super) fn task_created(
        &mut self,
        from: Direction,
        id: CallId,
        result: &Object,
        now_ns: u64,
    ) -> Option<Role> {
        let nested = result.object("task");
        let task = match result.string("resultType").as_deref() {
            Some("task") => result,
            // A tool's own result may have a `task` member too.
            _ if !result.has("content") => &nested,
            _ => return None,
        };
        let handle = key(from, task.get("taskId")?);
        self.calls.get_mut(&id)?.task = Some(handle);
        self.tasks.insert(handle, id);
        Some(self.task_state(id, task, now_ns))
    }

    pub(super) fn tasks_listed(&mut self, runner: Direction, result: &Object, now_ns: u64) {
        for task in result.get("tasks").map(Json::objects).unwrap_or_default() {
            if let Some(call) = self.task_named(runner, &task) {
                self.task_state(call, &task, now_ns);
            }
        }
    }

    pub(super) fn task_named(&self, runner: Direction, params: &Object) -> Option<CallId> {
        self.tasks.get(&key(runner, params.get("taskId")?)).copied()
    }

    pub(super) fn polled_task(
        &self,
        from: Direction,
        method: &str,
        params: &Object,
    ) -> Option<(CallId, Poll)> {
        let poll = match method {
            "tasks/get" => Poll::Get,
            "tasks/result" => Poll::Result,
            "tasks/update" => Poll::Update,
            "tasks/cancel" => Poll::Cancel,
            _ => return None,
        };
        Some((self.task_named(from.reversed(), params)?, poll))
    }

    pub(super) fn poll_reply(&mut self, id: CallId, poll: Poll, reply: &Body, now_ns: u64) -> Role {
        let status = self.status(id);
        match (poll, reply) {
            (Poll::Result, Body::Error(_)) if status == Status::Cancelled => Role::Late,
            (Poll::Result, _) => {
                self.answer(id, reply, now_ns);
                Role::Response
            }
            // The task has expired or is unknown. Any other error is only this poll's.
            (Poll::Get, Body::Error(error))
                if status == Status::Pending
                    && error.get("code").and_then(Json::number) == Some(-32602.0) =>
            {
                self.answer(id, reply, now_ns);
                Role::Response
            }
            (Poll::Cancel, Body::Result(task)) if !task.has("status") && status == Status::Pending => {
                self.end(id, Status::Cancelled, None, now_ns);
                Role::Interim
            }
            (_, Body::Result(task)) => self.task_state(id, task, now_ns),
            _ => Role::Interim,
        }
    }

    pub(super) fn task_state(&mut self, id: CallId, task: &Object, now_ns: u64) -> Role {
        let answer = task.get("error").map(|error| Body::Error(error.object()));
        let answer = answer.or_else(|| task.get("result").map(|result| Body::Result(result.object())));
        // A bare state says less than the result does, so it never replaces one.
        let unanswered = !matches!(self.status(id), Status::Ok | Status::ToolError | Status::RpcError);
        match (task.string("status").as_deref(), answer) {
            (Some("completed" | "failed"), Some(answer)) => {
                self.answer(id, &answer, now_ns);
                return Role::Response;
            }
            (Some("completed"), None) if unanswered => self.end(id, Status::Ok, None, now_ns),
            (Some("failed"), None) if unanswered => {
                self.end(id, Status::ToolError, Some("task_failed".to_owned()), now_ns);
                return Role::Response;
            }
            (Some("cancelled"), _) if self.status(id) == Status::Pending => {
                self.end(id, Status::Cancelled, None, now_ns)
            }
            _ => {}
        }
        Role::Interim
    }
}
