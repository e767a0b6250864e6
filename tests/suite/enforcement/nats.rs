//! A real broker on loopback, gates in front of it, and agents.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use async_nats::jetstream::consumer::PullConsumer;
use async_nats::{Client, ConnectOptions, jetstream};
use futures_util::StreamExt;
use serde_json::{Value, json};

use super::Machine;
use crate::support::{repository, run};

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

    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }

    pub fn terminate(&mut self) -> Option<i32> {
        self.signal("TERM");
        self.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

const GATE_SETTINGS: &str = r#"[gate]
url = "URL"
user = "gate"
password_file = "password"
store_dir = "STORE"
metrics = "127.0.0.1:0"
recipients = { home = "trial" }
"#;

/// The nats-server on `PATH`.
pub fn system_server() -> PathBuf {
    "nats-server".into()
}

/// A nats-server that is new enough for a cluster. It is a third party's build, so it only ever runs
/// after [`enter_own_network`].
pub fn cluster_server() -> PathBuf {
    let installed = || repository().join("target/nats/bin/nats-server");
    let server = std::env::var_os("CLUSTER_NATS_SERVER").map_or_else(installed, PathBuf::from);
    assert!(server.is_file(), "run tests/nats/install.sh first");
    server
}

/// Whether this process has a network with nothing but loopback. If not, this runs the program again
/// with these arguments in such a one, and gives `false` once that has succeeded.
pub fn enter_own_network(arguments: &[&str]) -> bool {
    const MARK: &str = "IS_IN_OWN_NETWORK";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let status = Command::new("unshare")
        .args(["--map-root-user", "--net", "sh", "-c"])
        .args(["ip link set lo up && exec \"$@\"", "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(arguments)
        .env(MARK, "1")
        .status();
    assert!(status.unwrap().success());
    false
}

/// Writes a key and a certificate for 127.0.0.1, which is its own authority.
pub fn make_certificate(machine: &Machine, name: &str) {
    let request = format!(
        "req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -out {name}.pem -keyout {name}.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    );
    let mut openssl = machine.folder.command("openssl");
    run(openssl.args(request.split(' ')), b"").exits(0);
}

/// A machine with a broker. The agents are `alice` and `mallory`, and the recipient is `home`.
pub struct Site {
    /// One server, or the three of a cluster.
    pub servers: Vec<Process>,
    pub machine: Machine,
    program: PathBuf,
    ports: Vec<String>,
}

impl Site {
    /// `settings` go at the end of `[gate]`. With a `tls_ca` among them, the broker speaks TLS.
    pub fn new(machine: Machine, settings: &str) -> Site {
        Site::start(machine, settings, system_server(), &["-1"])
    }

    /// The same with any server. Its port is fixed, so it needs a network of its own.
    pub fn single(machine: Machine, settings: &str, program: PathBuf) -> Site {
        Site::start(machine, settings, program, &["4220"])
    }

    /// The same with three servers, each of which keeps a copy of each stream.
    pub fn cluster(machine: Machine, settings: &str, program: PathBuf) -> Site {
        let settings = format!("replicas = 3\n{settings}");
        Site::start(machine, &settings, program, &["4220", "4221", "4222"])
    }

    fn start(machine: Machine, settings: &str, program: PathBuf, ports: &[&str]) -> Site {
        machine.skillc("enable skill --host none").exits(0);
        machine.folder.write("guard/password", "secret\n");
        machine.configure(&format!("{GATE_SETTINGS}{settings}"));
        if settings.contains("nkey_file") {
            let password = "user = \"gate\"\npassword_file = \"password\"\n";
            machine.edit("guard/config.toml", password, "");
        }
        let printed = machine.skillc("gate --print-config alice mallory").exits(0);
        let mut config = printed.stdout.replace("\"STORE\"", "$STORE");
        if settings.contains("tls_ca") {
            make_certificate(&machine, "cert");
            config += "tls { cert_file: cert.pem, key_file: cert.key }\n";
        }
        machine.folder.write("nats.conf", config);
        let mut site = Site {
            servers: Vec::new(),
            machine,
            program,
            ports: ports.iter().map(|port| port.to_string()).collect(),
        };
        site.start_servers();
        site.machine
            .edit("guard/config.toml", "URL", &site.urls().join(","));
        site
    }

    fn start_servers(&mut self) {
        self.servers = (0..self.ports.len())
            .map(|node| self.start_server(node))
            .collect();
    }

    /// Starts the server at this position, which is named `node0` and so on.
    pub fn start_server(&mut self, node: usize) -> Process {
        let name = format!("node{node}");
        let mut server = self.machine.folder.command(self.program.to_str().unwrap());
        server.args([
            "-a",
            "127.0.0.1",
            "-c",
            "nats.conf",
            "-p",
            &self.ports[node],
        ]);
        if self.ports.len() > 1 {
            let routes = [0, 1, 2].map(|node| format!("nats://127.0.0.1:622{node}"));
            server.args([
                "-n",
                &name,
                "--cluster_name",
                "all",
                "--cluster",
                &routes[node],
            ]);
            server.args(["--routes", &routes.join(",")]);
        }
        server.env("STORE", &name);
        for user in ["GATE", "ALICE", "MALLORY", "HOME"] {
            server.env(format!("NATS_PASSWORD_{user}"), "secret");
        }
        let (process, said) = Process::start(&mut server, "Server is ready");
        let (_, rest) = said.split_once("client connections on 127.0.0.1:").unwrap();
        self.ports[node] = rest.lines().next().unwrap().to_owned();
        process
    }

    pub fn stop_broker(&mut self) {
        for mut server in self.servers.drain(..) {
            server.terminate();
        }
    }

    pub fn restart_broker(&mut self) {
        self.stop_broker();
        self.start_servers();
    }

    /// Starts a gate, and gives it with the address of its metrics.
    pub fn gate(&self) -> (Process, String) {
        let (gate, said) = Process::start(&mut self.machine.command("gate"), "\"ready\"");
        let ready: Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
        (gate, ready["metrics"].as_str().unwrap().to_owned())
    }

    pub fn urls(&self) -> Vec<String> {
        let url = |port| format!("nats://127.0.0.1:{port}");
        self.ports.iter().map(url).collect()
    }

    /// Logs in with the seed in `USER.nk` if there is one, and else by password.
    pub async fn connect(&self, user: &str) -> Client {
        let folder = &self.machine.folder;
        let mut options = match std::fs::read_to_string(folder.path(&format!("{user}.nk"))) {
            Ok(seed) => ConnectOptions::with_nkey(seed),
            Err(_) => ConnectOptions::with_user_and_password(user.to_owned(), "secret".to_owned()),
        };
        if folder.path("cert.pem").exists() {
            options = options
                .add_root_certificates(folder.path("cert.pem"))
                .require_tls(true);
        }
        let options = options.request_timeout(Some(Duration::from_secs(5)));
        options.connect(self.urls()).await.unwrap()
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
