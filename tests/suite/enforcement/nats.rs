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

/// With the lines of its standard error.
pub struct Process(pub Child, pub Receiver<String>);

impl Process {
    /// Returns once a line of its standard error has `ready`, with all the lines so far.
    pub fn start(command: &mut Command, ready: &str) -> (Process, String) {
        let mut child = command
            .stderr(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let (mut lines, mut said) = (
            BufReader::new(child.stderr.take().unwrap()).lines(),
            String::new(),
        );
        let (later, receiver) = channel();
        let process = Process(child, receiver);
        while !said.contains(ready) {
            said += &(lines
                .next()
                .unwrap_or_else(|| panic!("{command:?} stopped:\n{said}"))
                .unwrap()
                + "\n");
        }
        said.lines()
            .for_each(|line| _ = later.send(line.to_owned()));
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .for_each(|line| _ = later.send(line))
        });
        (process, said)
    }

    /// The next entry of a gate's log with that `event`.
    pub fn logged(&self, event: &str) -> Value {
        let lines =
            std::iter::repeat_with(|| self.1.recv_timeout(Duration::from_secs(20)).unwrap());
        lines
            .map(|line| serde_json::from_str::<Value>(&line).unwrap())
            .find(|entry| entry["event"] == event)
            .unwrap()
    }

    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("kill")
                .args(["-s", name, &self.0.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn terminate(&mut self) -> Option<i32> {
        self.signal("TERM");
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The agents are `alice` and `mallory`, and the recipient is `home`.
pub struct Site {
    pub broker: Process,
    pub machine: Machine,
    port: String,
}

impl Site {
    pub fn new(machine: Machine, settings: &str) -> Site {
        machine.skillc("enable skill --host none").exits(0);
        machine.0.write("guard/password", "secret\n");
        let gate = "url = \"nats://127.0.0.1:PORT\"\nuser = \"gate\"\npassword_file = \"password\"\nmetrics = \"127.0.0.1:0\"";
        machine.configure(&format!(
            "[gate]\n{gate}\nrecipients = {{ home = \"trial\" }}\n{settings}"
        ));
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
        machine.0.write(
            "nats.conf",
            config.replacen("jetstream: enabled", "jetstream { store_dir: $STORE }", 1),
        );
        let (broker, port) = Site::start_broker(&machine, "data", "-p -1");
        machine.0.write(
            "guard/config.toml",
            machine.0.read("guard/config.toml").replace("PORT", &port),
        );
        Site {
            broker,
            machine,
            port,
        }
    }

    fn start_broker(machine: &Machine, store: &str, arguments: &str) -> (Process, String) {
        let mut server = machine.0.command("nats-server");
        server
            .args(["-a", "127.0.0.1", "-c", "nats.conf"])
            .args(arguments.split(' '))
            .env("STORE", store);
        server.envs(
            ["GATE", "ALICE", "MALLORY", "HOME"]
                .map(|user| (format!("NATS_PASSWORD_{user}"), "secret")),
        );
        let (broker, said) = Process::start(&mut server, "Server is ready");
        (
            broker,
            said.split("connections on 127.0.0.1:")
                .nth(1)
                .unwrap()
                .lines()
                .next()
                .unwrap()
                .to_owned(),
        )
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
        let [own, peers @ ..] = std::array::from_fn::<_, 3, _>(|node| {
            let (name, port) = (
                format!("node{node}"),
                if node == 0 { &self.port } else { "-1" },
            );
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
        self.broker = own;
        let jetstream = jetstream::new(self.connect("gate").await);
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

    /// With the address of its metrics.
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
        let jetstream = jetstream::new(self.connect("gate").await);
        let bucket = jetstream.get_key_value("SKILLGUARD").await.unwrap();
        bucket.put(key, value.to_string().into()).await.unwrap();
    }
}

pub fn command(sender: &str, id: &str, args: Value) -> Value {
    json!({"id": id, "type": "command", "sender_id": sender, "recipient_id": "home", "task_id": "t", "payload": {"action": "go", "args": args}})
}

pub async fn try_send(client: &Client, sender: &str, body: String) -> Option<Value> {
    serde_json::from_slice(
        &client
            .request(format!("agents.{sender}.request"), body.into())
            .await
            .ok()?
            .payload,
    )
    .ok()
}

pub async fn next(inbox: &PullConsumer) -> Option<jetstream::Message> {
    inbox
        .batch()
        .max_messages(1)
        .expires(Duration::from_millis(500))
        .messages()
        .await
        .ok()?
        .next()
        .await?
        .ok()
}

/// The ids of all that is in the inbox.
pub async fn drain(inbox: &PullConsumer) -> Vec<String> {
    let mut ids = Vec::new();
    while let Some(message) = next(inbox).await {
        ids.push(
            serde_json::from_slice::<Value>(&message.payload).map_or(String::new(), |body| {
                body["id"].as_str().unwrap_or("").to_owned()
            }),
        );
        message.double_ack().await.unwrap();
    }
    ids
}
