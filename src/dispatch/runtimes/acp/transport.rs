//! JSON lines over a worker's standard streams, bounded in both directions.

use std::future::ready;
use std::io;

use agent_client_protocol::Lines;
use futures_util::{Sink, Stream, TryStreamExt, sink};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdout;
use tokio::sync::mpsc;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use crate::sandbox::Input;

/// Room for a tool result that holds an image.
const LINE_BYTES: usize = 16 * 1024 * 1024;
/// Lines that may wait for a worker to read them.
const UNREAD_LINES: usize = 256;

/// The transport, and the future that feeds the worker's input. Dropping that future closes the input.
pub(super) fn open(
    mut input: Input,
    output: ChildStdout,
) -> (
    Lines<impl Sink<String, Error = io::Error> + Send, impl Stream<Item = io::Result<String>> + Send>,
    impl Future<Output = ()> + Send,
) {
    let (queue, mut queued) = mpsc::channel::<String>(UNREAD_LINES);
    let outgoing = sink::unfold(queue, |queue, line: String| {
        let sent = queue
            .try_send(line + "\n")
            .map_err(|_| io::Error::other("the agent does not read its input"));
        ready(sent.map(|()| queue))
    });
    let feed = async move {
        while let Some(line) = queued.recv().await {
            // An agent that has exited is noticed through its output, which also tells why.
            let _ = input.write_all(line.as_bytes()).await;
        }
    };
    let incoming = FramedRead::new(
        output,
        AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), LINE_BYTES),
    )
    .map_err(|_| io::Error::other("the agent wrote a line of more than 16 MiB"))
    // Wrappers such as npx print their own lines among the agent's.
    .try_filter(|line| ready(line.trim_ascii_start().starts_with(b"{")))
    .and_then(|line| async move {
        // The library queues all the lines that it can get before it handles any, and its queue has no bound.
        tokio::task::yield_now().await;
        Ok(String::from_utf8_lossy(&line).into_owned())
    });
    (Lines::new(outgoing, incoming), feed)
}
