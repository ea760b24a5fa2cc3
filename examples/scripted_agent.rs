//! An ACP agent with no model, for tests and for trying Workboard: it does what its card's notes say, a step a line.
//!
//! | Step | Does |
//! |---|---|
//! | `say TEXT`, `step TITLE`, `cost USD` | Sends a message, a tool call or the cost so far. |
//! | `run COMMAND` | Runs a shell command. `$out` in later steps is what it printed. |
//! | `ask COMMAND` | Asks permission. `$out` is the kind of option chosen. |
//! | `call TOOL JSON` | Calls `workboard_TOOL`, on its own card unless `id` is given. `$out` is `ok` or the refusal. |
//! | `complete SUMMARY`, `block REASON` | Reports. |
//! | `listen` | Waits to be steered. `$out` is the message. |
//! | `note NAME` | Records `$out` under this name. |
//! | `wait FILE` | Waits until the file exists. |
//! | `lock FILE` | Locks the file until it exits. `$out` is `ok`, or `taken` if another process has it. |
//! | `stubborn` | Starts a child in a session of its own, and from then on ignores its input and SIGTERM. |
//! | `flood MEGABYTES` | Writes so much on each output. |
//! | `if WORD STEP` | Takes the step only if a comment in the prompt holds the word. |
//! | `refuse CODE JSON` | Fails the turn with this `data`, as an agent does at a usage limit. |
//! | `end [REASON]`, `fail CODE TEXT`, `exit STATUS` | Ends the turn, fails it, or exits. |
//!
//! A card without notes is completed at once. `$key` is the claim key.
//!
//! `--record FILE` appends what it saw and did as JSON lines. `--needs FILE` refuses to sign in until the file exists.
//! `--talks` offers steering, images and resuming. A session lasts as long as the file `scripted-session`, which is
//! beside the record or else in its home.

use std::error::Error;
use std::fs::File;
use std::io::{Lines, StdinLock, Write, stdin};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How long it waits for a file, so that a test that fails leaves nothing running.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Parser)]
struct Options {
    #[arg(long)]
    record: Option<PathBuf>,
    #[arg(long)]
    needs: Option<PathBuf>,
    #[arg(long)]
    talks: bool,
}

struct Agent {
    options: Options,
    input: Lines<StdinLock<'static>>,
    /// The MCP server that `session/new` gave it.
    server: Value,
    card: String,
    prompt: String,
    out: String,
    is_resumed: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (server, card, prompt, out) = Default::default();
    let mut agent = Agent {
        options: Options::parse(),
        input: stdin().lines(),
        server,
        card,
        prompt,
        out,
        is_resumed: false,
    };
    let beside_record = agent
        .options
        .record
        .as_deref()
        .and_then(Path::parent)
        .map(Path::to_owned);
    let session = beside_record
        .or_else(std::env::home_dir)
        .unwrap_or_default()
        .join("scripted-session");
    while let Some(message) = agent.receive()? {
        let mut reply = match message["method"].as_str() {
            Some("initialize") if agent.options.talks => {
                let offers = json!({
                    "mcpCapabilities": { "http": true },
                    "promptCapabilities": { "image": true },
                    "sessionCapabilities": { "resume": {} },
                });
                let meta = json!({ "steering": { "supported": true } });
                json!({ "result": { "protocolVersion": 1, "agentCapabilities": offers, "_meta": meta } })
            }
            Some("initialize") => {
                json!({ "result": { "protocolVersion": 1, "agentCapabilities": { "mcpCapabilities": { "http": true } } } })
            }
            Some("session/new") if agent.options.needs.as_ref().is_some_and(|key| !key.exists()) => {
                json!({ "error": { "code": -32000, "message": "Authentication required" } })
            }
            Some("session/new") => {
                agent.server = message["params"]["mcpServers"][0].clone();
                if agent.options.talks {
                    File::create(&session)?;
                }
                json!({ "result": { "sessionId": "scripted" } })
            }
            Some("session/resume") if session.exists() && message["params"]["sessionId"] == "scripted" => {
                (agent.server, agent.is_resumed) = (message["params"]["mcpServers"][0].clone(), true);
                json!({ "result": {} })
            }
            Some("session/resume") => json!({ "error": { "code": -32002, "message": "No such session" } }),
            Some("_session/steering") => json!({ "result": { "outcome": "promptRequired" } }),
            Some("session/prompt") => agent.turn(&message["params"]["prompt"]).await?,
            _ => json!({ "result": {} }),
        };
        if let Some(id) = message.get("id") {
            reply["id"] = id.clone();
            send(reply);
        }
    }
    Ok(())
}

impl Agent {
    fn receive(&mut self) -> Result<Option<Value>> {
        Ok(self
            .input
            .next()
            .transpose()?
            .map(|line| serde_json::from_str(&line))
            .transpose()?)
    }

    fn bearer(&self) -> &str {
        text(&self.server["headers"][0]["value"])
    }

    fn record(&self, kind: &str, mut facts: Value) -> Result<()> {
        let Some(path) = &self.options.record else {
            return Ok(());
        };
        (facts["kind"], facts["card"], facts["pid"]) =
            (kind.into(), self.card.clone().into(), std::process::id().into());
        Ok(File::options()
            .create(true)
            .append(true)
            .open(path)?
            .write_all(format!("{facts}\n").as_bytes())?)
    }

    async fn turn(&mut self, blocks: &Value) -> Result<Value> {
        let (prompt, images) = (&parts(blocks, "text").join("\n"), parts(blocks, "mimeType"));
        let card = prompt.lines().find_map(|line| line.strip_prefix("Card id: "));
        let card = card.ok_or("the prompt names no card")?;
        if prompt.starts_with("That action was not allowed") {
            self.record("nudge", json!({ "prompt": prompt }))?;
            self.call("complete", json!({ "summary": "Went on without it." }))
                .await?;
            return Ok(ended("end_turn"));
        }
        (self.card, self.prompt) = (card.into(), prompt.into());
        let hello = json!({ "name": "scripted", "version": "1" });
        self.post(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": hello }),
        )
        .await?;
        let read: Value = serde_json::from_str(text(&self.call("read", json!({})).await?["content"][0]["text"]))?;
        let env: std::collections::BTreeMap<_, _> = std::env::vars().collect();
        self.record(
            "prompt",
            json!({ "prompt": prompt, "images": images, "resumed": self.is_resumed, "cwd": std::env::current_dir()?, "env": env }),
        )?;
        for line in read["card"]["notes"].as_str().unwrap_or("complete Finished.").lines() {
            let line = line
                .replace("$key", self.bearer().trim_start_matches("Bearer "))
                .replace("$out", &self.out);
            if let Some(reply) = self.step(line.trim()).await? {
                return Ok(reply);
            }
        }
        Ok(ended("end_turn"))
    }

    /// The reply to the prompt, if this step ends the turn.
    async fn step(&mut self, line: &str) -> Result<Option<Value>> {
        let (verb, rest) = split(line);
        let (first, others) = split(rest);
        match verb {
            "say" => {
                update(json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": rest } }))
            }
            "step" => update(json!({ "sessionUpdate": "tool_call", "toolCallId": rest, "title": rest })),
            "cost" => {
                let cost = json!({ "amount": rest.parse::<f64>()?, "currency": "USD" });
                update(json!({ "sessionUpdate": "usage_update", "used": 1000, "size": 200_000, "cost": cost }));
            }
            "run" => {
                let printed = Command::new("sh")
                    .args(["-c", rest])
                    .stdin(Stdio::null())
                    .output()?
                    .stdout;
                self.out = String::from_utf8_lossy(&printed).trim().into();
            }
            "ask" => self.ask(rest)?,
            "listen" => self.listen()?,
            "call" => drop(self.call(first, serde_json::from_str(others)?).await?),
            "complete" => drop(self.call(verb, json!({ "summary": rest })).await?),
            "block" => drop(self.call(verb, json!({ "reason": rest })).await?),
            "note" => self.record(rest, json!({ "out": self.out }))?,
            "wait" => wait_for(Path::new(rest))?,
            "lock" => {
                let file = Box::leak(Box::new(File::create(rest)?));
                self.out = if file.try_lock().is_ok() { "ok" } else { "taken" }.into();
            }
            "stubborn" => {
                // Tokio keeps a signal's handler for good.
                drop(signal(SignalKind::terminate())?);
                let mut child = Command::new("setsid");
                child
                    .args(["sh", "-c", "trap '' TERM; exec sleep 120"])
                    .stdin(Stdio::null())
                    .stdout(Stdio::null());
                self.record("stubborn", json!({ "child": child.spawn()?.id() }))?;
            }
            "flood" => flood(rest.parse()?),
            "if" if self
                .prompt
                .split_once("## Comments")
                .is_some_and(|(_, said)| said.contains(first)) =>
            {
                return Box::pin(self.step(others)).await;
            }
            "if" => {}
            "end" => return Ok(Some(ended(if rest.is_empty() { "end_turn" } else { rest }))),
            "fail" => {
                return Ok(Some(
                    json!({ "error": { "code": first.parse::<i32>()?, "message": others } }),
                ));
            }
            "refuse" => {
                let data: Value = serde_json::from_str(others)?;
                return Ok(Some(
                    json!({ "error": { "code": first.parse::<i32>()?, "message": "Refused", "data": data } }),
                ));
            }
            "exit" => {
                eprintln!("giving up");
                std::process::exit(rest.parse()?);
            }
            _ => return Err(format!("unknown step: {line}").into()),
        }
        Ok(None)
    }

    fn ask(&mut self, command: &str) -> Result<()> {
        let kinds = ["allow_always", "allow_once", "reject_once"];
        let options = kinds.map(|kind| json!({ "optionId": kind, "name": kind, "kind": kind }));
        let call =
            json!({ "toolCallId": "asked", "title": "Run", "kind": "execute", "rawInput": { "command": command } });
        let params = json!({ "sessionId": "scripted", "toolCall": call, "options": options });
        send(json!({ "id": "asked", "method": "session/request_permission", "params": params }));
        loop {
            let message = self.receive()?.ok_or("the input ended before the answer")?;
            if message["method"] == "_session/steering" {
                return Err("steered while a request was open".into());
            }
            if message["id"] == "asked" {
                self.out = message["result"]["outcome"]["optionId"]
                    .as_str()
                    .unwrap_or("cancelled")
                    .into();
                return Ok(());
            }
        }
    }

    fn listen(&mut self) -> Result<()> {
        let message = self.receive()?.ok_or("the input ended before a message")?;
        if message["params"]["_meta"]["steering"]["idleBehavior"] != "promptRequired" {
            return Err(format!("that is not steering: {message}").into());
        }
        send(json!({ "id": message["id"], "result": { "outcome": "injected" } }));
        let blocks = &message["params"]["prompt"];
        self.out = parts(blocks, "text").join("\n");
        self.record(
            "steered",
            json!({ "prompt": self.out, "images": parts(blocks, "mimeType") }),
        )
    }

    async fn call(&mut self, tool: &str, mut arguments: Value) -> Result<Value> {
        if arguments.get("id").is_none() && tool != "create" {
            arguments["id"] = self.card.clone().into();
        }
        let result = self
            .post(
                "tools/call",
                json!({ "name": format!("workboard_{tool}"), "arguments": arguments }),
            )
            .await?;
        let succeeded = result["content"].is_array() && result["isError"] != true;
        self.out = if succeeded {
            "ok".into()
        } else {
            format!("refused: {result}")
        };
        Ok(result)
    }

    /// The result, or whatever came instead.
    async fn post(&self, method: &str, params: Value) -> Result<Value> {
        let request = reqwest::Client::new()
            .post(text(&self.server["url"]))
            .header("Authorization", self.bearer())
            .header("Accept", "application/json, text/event-stream")
            .header("MCP-Protocol-Version", "2025-06-18")
            .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let body = request.send().await?.text().await?;
        let result = serde_json::from_str::<Value>(&body)
            .ok()
            .and_then(|reply| reply.get("result").cloned());
        Ok(result.unwrap_or(body.into()))
    }
}

fn split(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or((line, ""))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The values of `field` in those of a prompt's blocks that have it.
fn parts<'a>(blocks: &'a Value, field: &str) -> Vec<&'a str> {
    blocks
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|block| block[field].as_str())
        .collect()
}

fn ended(reason: &str) -> Value {
    let usage = json!({ "inputTokens": 900, "outputTokens": 100, "totalTokens": 1000 });
    json!({ "result": { "stopReason": reason, "usage": usage } })
}

fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    println!("{message}");
}

fn update(update: Value) {
    send(json!({ "method": "session/update", "params": { "sessionId": "scripted", "update": update } }));
}

fn wait_for(file: &Path) -> Result<()> {
    let began = Instant::now();
    while !file.exists() {
        if began.elapsed() > PATIENCE {
            return Err(format!("{} never appeared", file.display()).into());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

fn flood(megabytes: usize) {
    let words = "flood ".repeat(1024 * 1024 / 16 / 6);
    for _ in 0..megabytes * 16 {
        update(json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": words } }));
        println!("{words}");
        eprintln!("{words}");
    }
}
