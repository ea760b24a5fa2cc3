//! Passing bytes between two connections until both have ended.

use std::io;

use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncWriteExt, copy};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};

/// A connection, and what was read from it together with the HTTP that opened the tunnel.
pub(super) struct End {
    stream: TcpStream,
    unread: Vec<u8>,
}

impl From<TcpStream> for End {
    fn from(stream: TcpStream) -> Self {
        Self {
            stream,
            unread: Vec::new(),
        }
    }
}

impl TryFrom<Upgraded> for End {
    type Error = io::Error;

    fn try_from(upgraded: Upgraded) -> io::Result<Self> {
        let parts = upgraded
            .downcast::<TokioIo<TcpStream>>()
            .map_err(|_| io::ErrorKind::Unsupported)?;
        Ok(Self {
            stream: parts.io.into_inner(),
            unread: parts.read_buf.into(),
        })
    }
}

/// `near` is the sandbox's.
pub(super) async fn relay(mut near: End, mut far: End) {
    let ((mut from_near, mut to_near), (mut from_far, mut to_far)) = (near.stream.split(), far.stream.split());
    let up = async {
        to_far.write_all(&near.unread).await?;
        copy(&mut from_near, &mut to_far).await?;
        to_far.shutdown().await
    };
    let down = async {
        to_near.write_all(&far.unread).await?;
        download(&mut from_far, &mut to_near).await?;
        to_near.shutdown().await
    };
    // Either side learns of a failure when its own connection closes.
    let _ = tokio::try_join!(up, down);
}

/// Through a pipe, the kernel moves the bytes without copying them.
#[cfg(target_os = "linux")]
async fn download(from: &mut ReadHalf<'_>, to: &mut WriteHalf<'_>) -> io::Result<()> {
    use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, splice};
    use tokio::io::Interest;

    const PIPE_BYTES: usize = 256 * 1024;

    let (from, to, (outlet, inlet)) = (from.as_ref(), to.as_ref(), io::pipe()?);
    // A smaller pipe is only slower.
    let _ = fcntl_setpipe_size(&inlet, PIPE_BYTES);
    loop {
        let fill = || Ok(splice(from, None, &inlet, None, PIPE_BYTES, SpliceFlags::NONBLOCK)?);
        let mut held = from.async_io(Interest::READABLE, fill).await?;
        if held == 0 {
            return Ok(());
        }
        while held > 0 {
            let drain = || Ok(splice(&outlet, None, to, None, held, SpliceFlags::NONBLOCK)?);
            held -= to.async_io(Interest::WRITABLE, drain).await?;
        }
    }
}

#[cfg(not(target_os = "linux"))]
async fn download(from: &mut ReadHalf<'_>, to: &mut WriteHalf<'_>) -> io::Result<()> {
    copy(from, to).await.map(drop)
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;
    use tokio::net::TcpListener;

    use super::*;

    async fn connection() -> (TcpStream, TcpStream) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        (client, listener.accept().await.unwrap().0)
    }

    #[tokio::test]
    async fn every_byte_arrives_in_order_even_after_one_side_has_finished_sending() {
        let ((mut client, near), (far, mut server)) = (connection().await, connection().await);
        let end = |stream, unread: &[u8]| End {
            stream,
            unread: unread.into(),
        };
        let relaying = tokio::spawn(relay(end(near, b"early "), end(far, &[0])));
        let body: Vec<_> = (0..8_000_000_u32).map(|index| (index % 251) as u8).collect();
        let (mut asked, mut answered) = (String::new(), Vec::new());

        client.write_all(b"request").await.unwrap();
        client.shutdown().await.unwrap();
        server.read_to_string(&mut asked).await.unwrap();
        let answer = async {
            server.write_all(&body[1..]).await?;
            server.shutdown().await
        };
        tokio::try_join!(answer, client.read_to_end(&mut answered)).unwrap();
        relaying.await.unwrap();
        assert!(asked == "early request" && answered == body);
    }
}
