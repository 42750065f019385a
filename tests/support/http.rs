//! Just enough of an HTTP/1.1 server for a proxy and a webhook on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Serves each connection on a thread of its own, until dropped.
pub struct Listener {
    pub port: u16,
    closed: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self { port: listener.local_addr().unwrap().port(), closed: Arc::default() };
        let (serve, closed) = (Arc::new(serve), this.closed.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !closed.load(SeqCst)) {
                let _ = stream.set_nodelay(true);
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream));
            }
        });
        this
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.closed.store(true, SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    /// `None` once the client has gone.
    pub fn read(stream: &mut BufReader<impl Read>) -> Option<Self> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            stream.read_until(b'\n', &mut head).ok().filter(|length| *length > 0)?;
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).ok()?;
        let headers =
            parsed.headers.iter().map(|it| (it.name.to_lowercase(), String::from_utf8_lossy(it.value).into()));
        let (method, path) = (parsed.method?.to_owned(), parsed.path?.to_owned());
        let mut request = Self { method, path, headers: headers.collect(), body: Vec::new() };
        request.body = vec![0; request.header("content-length").parse().unwrap_or(0)];
        stream.read_exact(&mut request.body).ok()?;
        Some(request)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(other, _)| other == name).map_or("", |(_, value)| value)
    }

    /// Whether it can change what the server stores.
    pub fn writes(&self) -> bool {
        self.method != "GET" && !self.path.contains("dryRun=All") && !self.path.contains("/selfsubject")
    }
}

/// Writes an answer whose body comes in parts. Each of `headers` is a whole line.
pub fn respond(
    stream: &mut impl Write,
    status: u16,
    headers: &[String],
    body: impl IntoIterator<Item = Vec<u8>>,
) -> std::io::Result<()> {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    stream.write_all(format!("HTTP/1.1 {status} -\r\ntransfer-encoding: chunked\r\n{headers}\r\n").as_bytes())?;
    for part in body.into_iter().filter(|part| !part.is_empty()).chain([Vec::new()]) {
        stream.write_all(&[format!("{:x}\r\n", part.len()).as_bytes(), &part, b"\r\n"].concat())?;
    }
    stream.flush()
}
