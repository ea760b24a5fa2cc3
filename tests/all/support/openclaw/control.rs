//! The handle on the Gateway, and the things that happen to it and to its runs.

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use workboard::model::new_id;

use super::State;
use super::server::{self, Shared};
use crate::support::process::PATIENCE;

pub struct Openclaw {
    pub url: String,
    shared: Shared,
    _server: AbortOnDropHandle<()>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub id: String,
    pub session: String,
    pub prompt: String,
    pub(super) device: String,
}

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Finished,
    Failed(&'a str),
    TimedOut,
    Aborted,
}

impl Openclaw {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, shared) = (format!("ws://{}", listener.local_addr().unwrap()), Shared::default());
        Self {
            url,
            _server: AbortOnDropHandle::new(tokio::spawn(server::serve(listener, shared.clone()))),
            shared,
        }
    }

    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        server::change(&self.shared, change)
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&State) -> bool) {
        let came = timeout(PATIENCE, self.shared.subscribe().wait_for(holds)).await.is_ok();
        assert!(came, "never happened: {what}");
    }

    /// The run that began after `earlier` others.
    pub async fn run(&self, earlier: usize) -> Run {
        self.until("a run", |state| state.runs.len() > earlier).await;
        self.with(|state| state.runs[earlier].clone())
    }
}

impl Run {
    /// The rest of the prompt's line that starts with `label`.
    pub fn line(&self, label: &str) -> &str {
        self.prompt.lines().find_map(|line| line.strip_prefix(label)).unwrap()
    }
}

impl State {
    pub fn cut_lines(&mut self) {
        std::mem::take(&mut self.line).cancel();
    }

    /// Dies and comes back. The sessions of its dead runs go on saying that they are running.
    pub fn crash(&mut self) {
        self.cut_lines();
        for run in self.runs.clone() {
            if self.is_going(&run) {
                self.set_task(
                    &run,
                    json!({ "status": "cancelled", "error": "The Gateway restarted." }),
                );
                let session = self.sessions.get_mut(&run.session).unwrap();
                (session["hasActiveRun"], session["activeRunIds"]) = (false.into(), json!([]));
            }
        }
        self.ends.clear();
    }

    pub fn is_going(&self, run: &Run) -> bool {
        self.sessions
            .get(&run.session)
            .is_some_and(|session| session["activeRunIds"] == json!([run.id]))
    }

    /// A person writes in a session. Such a run has no task.
    pub fn chat(&mut self, session: &str, prompt: &str) -> Run {
        let run = Run {
            id: new_id(),
            session: session.into(),
            prompt: prompt.into(),
            device: String::new(),
        };
        self.begin(&run);
        run
    }

    pub(super) fn begin(&mut self, run: &Run) {
        self.runs.push(run.clone());
        let running = json!({ "status": "running", "hasActiveRun": true, "activeRunIds": [run.id], "lastRunId": null });
        self.set_session(&run.session, running);
        self.transcripts
            .entry(run.session.clone())
            .or_default()
            .push(json!({ "role": "user", "content": run.prompt }));
        self.announce(run, "lifecycle", json!({ "phase": "start" }));
    }

    /// One answer of the model, for 100 tokens in, 10 out and `usd`.
    pub fn say(&mut self, run: &Run, text: &str, usd: f64) {
        for end in [text.floor_char_boundary(text.len() / 2), text.len()] {
            self.announce(run, "assistant", json!({ "text": text[..end] }));
        }
        self.transcripts.entry(run.session.clone()).or_default().push(json!({
            "role": "assistant",
            "content": [{ "type": "text", "text": text }],
            "usage": { "input": 60, "cacheRead": 40, "output": 10, "cost": { "total": usd } },
            "__openclaw": { "runId": run.id },
        }));
    }

    pub fn use_tool(&mut self, run: &Run, title: &str) {
        for phase in ["start", "end"] {
            self.announce(run, "item", json!({ "kind": "tool", "phase": phase, "title": title }));
        }
    }

    pub fn end(&mut self, run: &Run, ending: Ending) {
        let (mut end, session, task) = match ending {
            Ending::Finished => (json!({ "status": "ok", "stopReason": "stop" }), "done", "completed"),
            Ending::Failed(error) => (json!({ "status": "error", "error": error }), "failed", "failed"),
            Ending::TimedOut => (
                json!({ "status": "timeout", "stopReason": "timeout" }),
                "timeout",
                "timed_out",
            ),
            Ending::Aborted => (json!({ "status": "error", "stopReason": "rpc" }), "killed", "cancelled"),
        };
        end["endedAt"] = self.now().into();
        self.ends.insert(run.id.clone(), end.clone());
        let error = end["error"].clone();
        let ended = json!({
            "status": session, "hasActiveRun": false, "activeRunIds": [], "lastRunId": run.id, "lastRunError": error,
        });
        self.set_session(&run.session, ended);
        end["phase"] = if error.is_null() { "end" } else { "error" }.into();
        (end["status"], end["executionSettled"]) = (Value::Null, true.into());
        self.announce(run, "lifecycle", end);
        if !run.device.is_empty() {
            self.set_task(run, json!({ "status": task, "error": error }));
        }
    }

    pub(super) fn set_task(&mut self, run: &Run, mut task: Value) {
        (task["runId"], task["sessionKey"]) = (run.id.as_str().into(), run.session.as_str().into());
        self.put_task(&format!("task-of-{}", run.id), task);
    }

    /// Stores a task as changed now, and announces it.
    pub fn put_task(&mut self, id: &str, mut task: Value) {
        (task["id"], task["updatedAt"]) = (id.into(), self.now().into());
        self.tasks.retain(|known| known["id"] != id);
        self.tasks.push(task.clone());
        self.emit("task", json!({ "action": "upserted", "task": task }));
    }

    fn announce(&self, run: &Run, stream: &str, data: Value) {
        let (id, session) = (&run.id, &run.session);
        self.emit(
            "agent",
            json!({ "runId": id, "sessionKey": session, "stream": stream, "data": data, "ts": self.now() }),
        );
    }

    fn emit(&self, event: &str, payload: Value) {
        // Nobody need be connected.
        let _ = self
            .events
            .send(json!({ "type": "event", "event": event, "payload": payload }));
    }
}
