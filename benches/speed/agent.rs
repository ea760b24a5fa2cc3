//! The least of an ACP agent, so that a launch costs what our side of it costs.

use serde_json::{Value, json};

/// With this in its notes, a card's worker goes on until it is cancelled. Any other ends its turn at once.
pub const UNTIL_STOPPED: &str = "until-stopped";
/// Followed in the notes by a shell script's path, this has the worker run that script first.
pub const RUN_SCRIPT: &str = "run-script:";

pub fn serve() {
    let mut turn = Value::Null;
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let message: Value = serde_json::from_str(&line).unwrap();
        if let Some((_, rest)) = line.split_once(RUN_SCRIPT) {
            let script = rest.split([' ', '\\']).next().unwrap();
            assert!(std::process::Command::new("sh").arg(script).status().unwrap().success());
        }
        let (id, result) = match message["method"].as_str().unwrap_or_default() {
            "initialize" => (
                &message["id"],
                json!({ "protocolVersion": 1, "agentCapabilities": { "mcpCapabilities": { "http": true } } }),
            ),
            "session/new" => (&message["id"], json!({ "sessionId": "bench" })),
            "session/prompt" if line.contains(UNTIL_STOPPED) => {
                turn = message["id"].clone();
                continue;
            }
            "session/prompt" => (&message["id"], json!({ "stopReason": "end_turn" })),
            "session/cancel" => (&turn, json!({ "stopReason": "cancelled" })),
            _ => continue,
        };
        println!("{}", json!({ "jsonrpc": "2.0", "id": id, "result": result }));
    }
}
