//! A real broker on loopback, gates in front of it, and agents.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use async_nats::jetstream::consumer::PullConsumer;
use async_nats::{Client, ConnectOptions, jetstream};
use futures_util::StreamExt;
use serde_json::{Value, json};

use super::Machine;

/// A process that is killed when this is dropped.
pub struct Process {
    child: Child,
    /// The lines of its standard error, from the first.
    pub stderr: Receiver<String>,
}

impl Process {
    /// Returns once a line of its standard error has `ready`, with all the lines so far.
    pub fn start(command: &mut Command, ready: &str) -> (Process, String) {
        let mut child = command
            .stderr(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let mut lines = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let (sender, stderr) = channel();
        let process = Process { child, stderr };
        let mut said = String::new();
        while !said.contains(ready) {
            let Some(line) = lines.next() else {
                panic!("{command:?} stopped:\n{said}");
            };
            said += &format!("{line}\n");
            sender.send(line).unwrap();
        }
        std::thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        (process, said)
    }

    /// The next entry of a gate's log with that `event`.
    pub fn logged(&self, event: &str) -> Value {
        loop {
            let line = self.stderr.recv_timeout(Duration::from_secs(20)).unwrap();
            let entry: Value = serde_json::from_str(&line).unwrap();
            if entry["event"] == event {
                return entry;
            }
        }
    }

    pub fn signal(&self, name: &str) {
        let id = self.child.id().to_string();
        let sent = Command::new("kill")
            .args(["-s", name, &id])
            .status()
            .unwrap();
        assert!(sent.success());
    }

    /// Waits until it has ended, and gives its exit status.
    pub fn wait(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }

    pub fn terminate(&mut self) -> Option<i32> {
        self.signal("TERM");
        self.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

const GATE_SETTINGS: &str = r#"[gate]
url = "nats://127.0.0.1:PORT"
user = "gate"
password_file = "password"
metrics = "127.0.0.1:0"
recipients = { home = "trial" }
"#;

/// A machine with a broker. The agents are `alice` and `mallory`, and the recipient is `home`.
pub struct Site {
    pub broker: Process,
    pub machine: Machine,
    port: String,
}

impl Site {
    /// `settings` go at the end of `[gate]`.
    pub fn new(machine: Machine, settings: &str) -> Site {
        machine.skillc("enable skill --host none").exits(0);
        machine.folder.write("guard/password", "secret\n");
        machine.configure(&format!("{GATE_SETTINGS}{settings}"));
        let tls = if settings.contains("tls_ca") {
            "tls { cert_file: cert.pem, key_file: key.pem }"
        } else {
            ""
        };
        let config = machine
            .skillc("gate --print-config alice mallory")
            .exits(0)
            .stdout
            + tls;
        // A server that has its folder from a flag cannot reload.
        machine.folder.write(
            "nats.conf",
            config.replacen("jetstream: enabled", "jetstream { store_dir: $STORE }", 1),
        );
        let (broker, port) = Site::start_broker(&machine, "data", "-p -1");
        machine.edit("guard/config.toml", "PORT", &port);
        Site {
            broker,
            machine,
            port,
        }
    }

    /// Gives the broker and its port.
    fn start_broker(machine: &Machine, store: &str, arguments: &str) -> (Process, String) {
        let mut server = machine.folder.command("nats-server");
        server
            .args(["-a", "127.0.0.1", "-c", "nats.conf"])
            .args(arguments.split(' '))
            .env("STORE", store);
        server.envs(
            ["GATE", "ALICE", "MALLORY", "HOME"]
                .map(|user| (format!("NATS_PASSWORD_{user}"), "secret")),
        );
        let (broker, said) = Process::start(&mut server, "Server is ready");
        let (_, rest) = said.split_once("connections on 127.0.0.1:").unwrap();
        (broker, rest.lines().next().unwrap().to_owned())
    }

    pub fn restart_broker(&mut self) {
        self.broker.terminate();
        self.broker = Site::start_broker(&self.machine, "data", &format!("-p {}", self.port)).0;
    }

    /// Makes the broker one of three, and returns the others once they can hold a stream together.
    pub async fn form_cluster(&mut self) -> [Process; 2] {
        self.broker.terminate();
        let listeners = [(); 3].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let routes = listeners.map(|listener| format!("nats://{}", listener.local_addr().unwrap()));
        let [first, peers @ ..] = std::array::from_fn::<_, 3, _>(|node| {
            let name = format!("node{node}");
            let port = if node == 0 { &self.port } else { "-1" };
            let cluster = format!(
                "--cluster_name all --cluster {} --routes {}",
                routes[node],
                routes.join(",")
            );
            Site::start_broker(
                &self.machine,
                &name,
                &format!("-p {port} -n {name} {cluster}"),
            )
            .0
        });
        self.broker = first;
        let jetstream = self.jetstream().await;
        let probe = jetstream::stream::Config {
            name: "PROBE".to_owned(),
            num_replicas: 3,
            ..Default::default()
        };
        for _ in 0..100 {
            if jetstream.create_stream(probe.clone()).await.is_ok() {
                return peers;
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        panic!("the cluster did not form")
    }

    /// Starts a gate, and gives it with the address of its metrics.
    pub fn gate(&self) -> (Process, String) {
        let (gate, said) = Process::start(&mut self.machine.command("gate"), "\"ready\"");
        let ready: Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
        (gate, ready["metrics"].as_str().unwrap().to_owned())
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    pub async fn connect(&self, user: &str) -> Client {
        let options = ConnectOptions::with_user_and_password(user.to_owned(), "secret".to_owned());
        options
            .request_timeout(Some(Duration::from_secs(5)))
            .connect(self.url())
            .await
            .unwrap()
    }

    /// JetStream, with the gate's own rights.
    pub async fn jetstream(&self) -> jetstream::Context {
        jetstream::new(self.connect("gate").await)
    }

    /// The inbox of `home`.
    pub async fn inbox(&self) -> PullConsumer {
        let jetstream = jetstream::with_prefix(self.connect("home").await, "GATE.API");
        jetstream
            .get_consumer_from_stream("home_inbox", "AGENT_INBOX")
            .await
            .unwrap()
    }

    pub async fn set_state(&self, state: impl ToString) {
        self.put("state.trial", state).await;
    }

    /// Writes a key of the bucket that holds the state, the leases and the memory.
    pub async fn put(&self, key: &str, value: impl ToString) {
        let jetstream = self.jetstream().await;
        let bucket = jetstream.get_key_value("SKILLGUARD").await.unwrap();
        bucket.put(key, value.to_string().into()).await.unwrap();
    }
}

/// An envelope that asks `home` for the action `go`.
pub fn command(sender: &str, id: &str, args: Value) -> Value {
    json!({
        "id": id,
        "type": "command",
        "sender_id": sender,
        "recipient_id": "home",
        "task_id": "t",
        "payload": {"action": "go", "args": args},
    })
}

/// The gate's reply, if one comes.
pub async fn try_send(client: &Client, sender: &str, body: String) -> Option<Value> {
    let reply = client
        .request(format!("agents.{sender}.request"), body.into())
        .await;
    serde_json::from_slice(&reply.ok()?.payload).ok()
}

/// The next message of an inbox, if one comes within half a second.
pub async fn next(inbox: &PullConsumer) -> Option<jetstream::Message> {
    let batch = inbox
        .batch()
        .max_messages(1)
        .expires(Duration::from_millis(500));
    let mut messages = batch.messages().await.ok()?;
    messages.next().await?.ok()
}

/// Consumes all that is in the inbox, and gives the ids.
pub async fn drain(inbox: &PullConsumer) -> Vec<String> {
    let mut ids = Vec::new();
    while let Some(message) = next(inbox).await {
        let envelope: Value = serde_json::from_slice(&message.payload).unwrap_or_default();
        ids.push(envelope["id"].as_str().unwrap_or("").to_owned());
        message.double_ack().await.unwrap();
    }
    ids
}
