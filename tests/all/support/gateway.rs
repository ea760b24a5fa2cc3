//! A running `serve` with a token for each scope, and clients for its RPC and its tools.

use std::net::SocketAddr;

use serde_json::{Value, json};
use tokio::time::timeout;
use workboard::protocol::{Client, ClientError, Connect, Events, Failure, Hello, Opening};

use super::install::Install;
use super::process::{PATIENCE, Process};

const TOKENS: [(&str, &str); 4] = [
    ("read", "operator.read"),
    ("write", "operator.write"),
    ("admin", "operator.admin"),
    ("worker", "worker"),
];

pub struct Gateway {
    pub server: Process,
    pub address: SocketAddr,
    pub install: Install,
}

pub struct Rpc {
    pub client: Client,
    pub hello: Hello,
    pub events: Events,
}

pub struct Tools {
    http: reqwest::Client,
    url: String,
    bearer: String,
}

/// The secret of the token `read`, `write`, `admin` or `worker`.
pub fn secret(token: &str) -> String {
    format!("{token}-0123456789abcdef0123456789abcdef")
}

pub fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap()
}

pub async fn address_of(server: &Process) -> SocketAddr {
    server
        .printed("the gateway listens on ")
        .await
        .rsplit(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

impl Gateway {
    pub async fn start() -> Self {
        Self::on(Install::new()).await
    }

    pub async fn on(mut install: Install) -> Self {
        for (name, scope) in TOKENS {
            let variable = format!("{}_TOKEN", name.to_uppercase());
            install.configure(&format!(
                "[[auth.tokens]]\nname = {name:?}\nenv = {variable:?}\nscopes = [{scope:?}]"
            ));
            install.set_env(&variable, &secret(name));
        }
        let server = install.serve().await;
        Self {
            address: address_of(&server).await,
            server,
            install,
        }
    }

    /// Starts `serve` again, once it has ended.
    pub async fn restart(&mut self) {
        self.server = self.install.serve().await;
        self.address = address_of(&self.server).await;
    }

    pub fn socket_url(&self) -> String {
        format!("ws://{}", self.address)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub async fn connect(&self, connect: &Connect) -> Result<Rpc, ClientError> {
        let (client, hello, events) = Opening::open(&self.socket_url()).await?.connect(connect).await?;
        Ok(Rpc { client, hello, events })
    }

    /// A client with all that the named token allows.
    pub async fn rpc(&self, token: &str) -> Rpc {
        self.connect(&Connect::operator(
            Some(&secret(token)),
            &TOKENS.map(|(_, scope)| scope),
        ))
        .await
        .unwrap()
    }

    pub fn tools(&self, bearer: &str) -> Tools {
        Tools {
            http: http(),
            url: self.url("/mcp"),
            bearer: bearer.to_owned(),
        }
    }
}

impl Rpc {
    /// `method` is without its `workboard.`.
    pub async fn call(&self, method: &str, params: Value) -> Result<Value, Failure> {
        match timeout(PATIENCE, self.client.call(&format!("workboard.{method}"), &params))
            .await
            .unwrap()
        {
            Ok(payload) => Ok(payload),
            Err(ClientError::Refused(failure)) => Err(failure),
            Err(broken) => panic!("{method}: {broken}"),
        }
    }

    pub async fn ok(&self, method: &str, params: Value) -> Value {
        self.call(method, params)
            .await
            .unwrap_or_else(|failure| panic!("{method}: {failure}"))
    }

    /// The new card's id.
    pub async fn create(&self, fields: Value) -> String {
        self.ok("cards.create", fields).await["card"]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// The claim key.
    pub async fn claim(&self, id: &str, owner: &str) -> String {
        self.ok("cards.claim", json!({ "id": id, "ownerId": owner })).await["token"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// The payload of the next event of this name.
    pub async fn event(&mut self, name: &str) -> Value {
        loop {
            let event = timeout(PATIENCE, self.events.recv())
                .await
                .unwrap()
                .expect("the connection closed");
            if event.event == name {
                return event.payload;
            }
        }
    }

    /// The reply to a chat message.
    pub async fn say(&mut self, message: &str) -> String {
        self.say_with_key(message, &workboard::model::new_id()).await
    }

    pub async fn say_with_key(&mut self, message: &str, key: &str) -> String {
        self.client
            .call("chat.send", &json!({ "message": message, "idempotencyKey": key }))
            .await
            .unwrap();
        let reply = self.event("chat").await;
        assert_eq!(reply["runId"], key);
        reply["message"]["content"][0]["text"].as_str().unwrap().to_owned()
    }
}

impl Tools {
    pub async fn post(&self, body: String) -> reqwest::Result<reqwest::Response> {
        let request = self
            .http
            .post(&self.url)
            .bearer_auth(&self.bearer)
            .header("content-type", "application/json");
        request
            .header("accept", "application/json, text/event-stream")
            .body(body)
            .send()
            .await
    }

    pub async fn list(&self) -> Vec<Value> {
        let answer = self
            .post(mcp_request("tools/list", json!({})))
            .await
            .unwrap()
            .json::<Value>()
            .await
            .unwrap();
        answer["result"]["tools"].as_array().unwrap().clone()
    }

    /// The result of a tool, named without its `workboard_`, or the words or HTTP status that refused it.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value, String> {
        let response = self.post(tool_call(tool, arguments)).await.unwrap();
        if !response.status().is_success() {
            return Err(response.status().to_string());
        }
        tool_outcome(&response.json().await.unwrap())
    }
}

pub fn mcp_request(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
}

pub fn tool_call(tool: &str, arguments: Value) -> String {
    mcp_request(
        "tools/call",
        json!({ "name": format!("workboard_{tool}"), "arguments": arguments }),
    )
}

pub fn tool_outcome(answer: &Value) -> Result<Value, String> {
    let text = answer["result"]["content"][0]["text"]
        .as_str()
        .unwrap_or_else(|| panic!("{answer}"));
    if answer["result"]["isError"] == true {
        Err(text.to_owned())
    } else {
        Ok(serde_json::from_str(text).unwrap())
    }
}
