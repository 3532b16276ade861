use super::history;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Clone)]
pub struct Request {
    pub path: String,
    /// In lower case.
    pub headers: String,
    pub body: Value,
    pub raw: String,
}

impl Request {
    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// The text of the newest message.
    pub fn last(&self) -> &str {
        self.messages().last().unwrap()["content"].as_str().unwrap()
    }

    pub fn results(&self) -> Vec<&str> {
        self.messages()
            .iter()
            .filter(|m| m["role"] == "tool")
            .map(|m| m["content"].as_str().unwrap())
            .collect()
    }
}

#[derive(Clone)]
pub enum Reply {
    /// Streamed or whole, as the request asks.
    Model {
        deltas: Vec<Value>,
        finish: &'static str,
        usage: Value,
    },
    Http {
        status: u16,
        headers: String,
        parts: Vec<Vec<u8>>,
        end: End,
    },
    /// Not even headers.
    Silence,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Clean,
    Reset,
    Hang,
    /// The last part again and again, with this many milliseconds between, up to a bound.
    Repeat(u64),
}

pub fn deltas(deltas: Vec<Value>) -> Reply {
    Reply::Model {
        deltas,
        finish: "stop",
        usage: json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}),
    }
}

pub fn say(text: &str) -> Reply {
    deltas(vec![json!({"content": text})])
}

pub fn calls(calls: &[(&str, Value)]) -> Reply {
    let mut tool_calls = Vec::new();
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        tool_calls
            .push(json!({"index": index, "id": format!("call_{index}"), "function": function}));
    }
    deltas(vec![json!({"tool_calls": tool_calls})]).finish("tool_calls")
}

pub fn call(name: &str, arguments: Value) -> Reply {
    calls(&[(name, arguments)])
}

pub fn read(path: &str) -> Reply {
    call("read_file", json!({"path": path}))
}

pub fn write(path: &str, content: &str) -> Reply {
    call("write_file", json!({"path": path, "content": content}))
}

pub fn edit(path: &str, old: &str, new: &str) -> Reply {
    call(
        "edit_file",
        json!({"path": path, "old_string": old, "new_string": new}),
    )
}

pub fn command(command: &str) -> Reply {
    call("run_command", json!({"command": command}))
}

pub fn http(status: u16, body: impl ToString) -> Reply {
    Reply::Http {
        status,
        headers: String::new(),
        parts: vec![body.to_string().into_bytes()],
        end: End::Clean,
    }
}

pub fn stream(parts: &[&str], end: End) -> Reply {
    Reply::Http {
        status: 200,
        headers: String::new(),
        parts: parts.iter().map(|part| part.as_bytes().to_vec()).collect(),
        end,
    }
}

pub fn event(delta: Value, finish: Option<&str>) -> String {
    let choices = json!([{"index": 0, "delta": delta, "finish_reason": finish}]);
    format!(
        "data: {}\n\n",
        json!({"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices})
    )
}

impl Reply {
    pub fn finish(mut self, reason: &'static str) -> Reply {
        let Reply::Model { finish, .. } = &mut self else {
            panic!("not a model's reply")
        };
        *finish = reason;
        self
    }

    pub fn usage(mut self, new: Value) -> Reply {
        let Reply::Model { usage, .. } = &mut self else {
            panic!("not a model's reply")
        };
        *usage = new;
        self
    }

    pub fn header(mut self, line: &str) -> Reply {
        let Reply::Http { headers, .. } = &mut self else {
            panic!("not an HTTP reply")
        };
        *headers += &format!("{line}\r\n");
        self
    }

    /// The bytes of a model's reply.
    pub fn encoded(self, streamed: bool) -> Reply {
        let Reply::Model {
            deltas,
            finish,
            usage,
        } = self
        else {
            return self;
        };
        if !streamed {
            let mut message = json!({"role": "assistant"});
            for (key, value) in deltas.iter().flat_map(|delta| delta.as_object().unwrap()) {
                message[key] = match (message[key].as_str(), value.as_str()) {
                    (Some(old), Some(new)) => json!(format!("{old}{new}")),
                    _ => value.clone(),
                };
            }
            return http(
                200,
                json!({"choices": [{"message": message, "finish_reason": finish}], "usage": usage}),
            );
        }
        let mut parts: Vec<String> = deltas.into_iter().map(|delta| event(delta, None)).collect();
        parts.push(event(json!({}), Some(finish)));
        parts.push(format!(
            "data: {}\n\ndata: [DONE]\n\n",
            json!({"choices": [], "usage": usage})
        ));
        stream(
            &parts.iter().map(String::as_str).collect::<Vec<_>>(),
            End::Clean,
        )
    }
}

type Handler = Box<dyn FnMut(&Request) -> Reply + Send>;

#[derive(Default)]
struct Log {
    requests: Vec<Request>,
    faults: Vec<String>,
}

/// Fails the test, when it is dropped, if any request had a history that a strict template would refuse.
pub struct Server {
    pub url: String,
    log: Arc<Mutex<Log>>,
}

impl Server {
    pub fn script(replies: impl IntoIterator<Item = Reply>) -> Server {
        Server::with_routes(vec![], replies)
    }

    /// The script answers chat requests; `routes` answer the others.
    pub fn with_routes(
        routes: Vec<(&'static str, Reply)>,
        replies: impl IntoIterator<Item = Reply>,
    ) -> Server {
        let mut script = replies.into_iter().collect::<Vec<_>>().into_iter();
        Server::new(
            move |request| match routes.iter().find(|(path, _)| *path == request.path) {
                Some((_, reply)) => reply.clone(),
                None if request.path.ends_with("/v1/chat/completions") => {
                    script.next().unwrap_or(http(418, "the script has ended"))
                }
                None => http(404, "404 page not found"),
            },
        )
    }

    pub fn new(handler: impl FnMut(&Request) -> Reply + Send + 'static) -> Server {
        Server::wrapped("http", |socket| socket, handler)
    }

    pub fn wrapped<S: Read + Write + Send + 'static>(
        scheme: &str,
        wrap: impl Fn(std::net::TcpStream) -> S + Send + 'static,
        handler: impl FnMut(&Request) -> Reply + Send + 'static,
    ) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server {
            url: format!("{scheme}://{}/v1", listener.local_addr().unwrap()),
            log: Arc::default(),
        };
        let (log, handler) = (
            server.log.clone(),
            Arc::new(Mutex::new(Box::new(handler) as Handler)),
        );
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                socket.set_nodelay(true).unwrap();
                let (log, handler, mut socket) =
                    (log.clone(), handler.clone(), BufReader::new(wrap(socket)));
                std::thread::spawn(move || while serve(&mut socket, &handler, &log).is_some() {});
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().requests.clone()
    }

    pub fn chats(&self) -> Vec<Request> {
        self.requests()
            .into_iter()
            .filter(|request| request.path.ends_with("/chat/completions"))
            .collect()
    }

    pub fn last_chat(&self) -> Request {
        self.chats().pop().expect("no chat request")
    }

    pub fn await_chats(&self, count: usize) {
        super::wait_until(|| self.chats().len() >= count);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.log.lock().unwrap().faults, Vec::<String>::new());
        }
    }
}

fn serve(
    socket: &mut BufReader<impl Read + Write>,
    handler: &Mutex<Handler>,
    log: &Mutex<Log>,
) -> Option<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        socket
            .read_line(&mut head)
            .ok()
            .filter(|count| *count > 0)?;
    }
    let headers = head.to_lowercase();
    let length = headers
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "))
        .map_or(0, |n| n.parse().unwrap());
    let mut body = vec![0; length];
    socket.read_exact(&mut body).ok()?;
    let raw = String::from_utf8(body).unwrap();
    let request = Request {
        path: head.split(' ').nth(1)?.into(),
        headers,
        body: serde_json::from_str(&raw).unwrap_or_default(),
        raw,
    };
    let reply = handler.lock().unwrap()(&request).encoded(request.body["stream"] == true);
    {
        let mut log = log.lock().unwrap();
        log.faults.extend(history::fault(&request.body));
        log.requests.push(request);
    }
    let hang = |socket: &mut dyn Read| socket.read(&mut [0]).ok().and(None);
    let Reply::Http {
        status,
        headers,
        parts,
        end,
    } = reply
    else {
        return hang(socket);
    };
    let mut out = std::io::BufWriter::with_capacity(1 << 16, socket.get_mut());
    let send = |out: &mut dyn Write, part: &[u8]| {
        out.write_all(&[format!("{:x}\r\n", part.len()).as_bytes(), part, b"\r\n"].concat())
            .ok()
    };
    write!(
        out,
        "HTTP/1.1 {status} Scripted\r\nTransfer-Encoding: chunked\r\n{headers}\r\n"
    )
    .ok()?;
    parts
        .iter()
        .filter(|part| !part.is_empty())
        .try_for_each(|part| send(&mut out, part))?;
    if let End::Repeat(pause) = end {
        for _ in 0..if pause == 0 {
            (256 << 20) / parts.last()?.len()
        } else {
            1000
        } {
            send(&mut out, parts.last()?)?;
            out.flush().ok()?;
            std::thread::sleep(Duration::from_millis(pause));
        }
    }
    if end == End::Clean {
        send(&mut out, b"")?;
    }
    out.flush().ok()?;
    drop(out);
    if end == End::Hang {
        hang(socket)
    } else {
        (end == End::Clean).then_some(())
    }
}
