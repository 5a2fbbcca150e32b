//! Talks to the server that a test has started, as its page does.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

/// Kills the command when dropped.
pub struct Page {
    pub child: Child,
    pub host: String,
    pub token: String,
}

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

impl Page {
    pub fn open(mut command: Command) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let address = address.expect("there is no address").unwrap();
        let ["http:", "", host, token, ""] = Vec::from_iter(address.split('/'))[..] else {
            panic!("{address}");
        };
        Self {
            child,
            host: host.into(),
            token: token.into(),
        }
    }

    /// `headers` has a line end after each.
    pub fn request(&self, start: &str, headers: &str, body: &str) -> Answer {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let length = body.len();
        let request = format!(
            "{start} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Type: application/json\r\n\
             Content-Length: {length}\r\n\r\n{body}"
        );
        // The server may answer and hang up before it has read all of a refused request.
        let mut bytes = Vec::new();
        let _ = (
            stream.write_all(request.as_bytes()),
            stream.read_to_end(&mut bytes),
        );
        let end = bytes
            .windows(4)
            .position(|four| four == b"\r\n\r\n")
            .unwrap();
        let head = String::from_utf8_lossy(&bytes[..end]).into_owned();
        Answer {
            status: head[9..12].parse().unwrap(),
            head,
            body: bytes.split_off(end + 4),
        }
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Answer {
        self.request(
            &format!("{method} /{}/{path}", self.token),
            &format!("Host: {}\r\n", self.host),
            body,
        )
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, "")
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, &body.to_string())
    }

    pub fn set(&self, values: Value) -> Answer {
        self.post("edit", json!({"action": "set", "values": values}))
    }

    /// The command line or the launch line.
    pub fn line(&self, kind: &str) -> String {
        self.get("state").json()[format!("{kind}Line")]
            .as_str()
            .unwrap()
            .into()
    }

    /// As RGBA.
    #[track_caller]
    pub fn picture(&self, time: f64) -> Vec<u8> {
        let answer = self.get(&format!("picture?time={time}"));
        assert_eq!(answer.status, 200, "{}", answer.body.escape_ascii());
        answer.body
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
