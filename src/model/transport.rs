//! TCP for ureq that waits in short slices. Between slices kodr notices Ctrl-C, shows progress and keeps the
//! time-out, all without a thread.

use crate::event::Front;
use crate::os::{self, Ready};
use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsRawFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport,
};

const SLICE: Duration = Duration::from_millis(100);
const CONNECT_LIMIT: Duration = Duration::from_secs(15);
const BUFFER_BYTES: usize = 32 * 1024;

/// How long the other side may keep kodr waiting. Clones share their limits, which can change during a request.
#[derive(Clone)]
pub struct Timeouts {
    front: Front,
    limits: Arc<Mutex<Limits>>,
}

struct Limits {
    silence: Duration,
    deadline: Option<Instant>,
    connections_opened: u64,
}

impl Timeouts {
    pub fn new(front: Front) -> Timeouts {
        Timeouts {
            front,
            limits: Arc::new(Mutex::new(Limits {
                silence: Duration::MAX,
                deadline: None,
                connections_opened: 0,
            })),
        }
    }

    fn limits(&self) -> MutexGuard<'_, Limits> {
        self.limits.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allow_silence(&self, seconds: f64) {
        self.limits().silence = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    }

    /// Ends a request after this long, however steadily its bytes trickle in.
    pub fn set_deadline(&self, from_now: Option<Duration>) {
        self.limits().deadline = from_now.and_then(|from_now| Instant::now().checked_add(from_now));
    }

    /// If a request leaves this as it was, it went over a connection that had been kept from an earlier one.
    pub fn connections_opened(&self) -> u64 {
        self.limits().connections_opened
    }

    fn check(&self) -> io::Result<()> {
        if os::interrupted() {
            Err(io::Error::other("interrupted"))
        } else if self
            .limits()
            .deadline
            .is_some_and(|deadline| Instant::now() > deadline)
        {
            Err(ErrorKind::TimedOut.into())
        } else {
            Ok(())
        }
    }

    fn wait(&self, stream: &TcpStream, ready: Ready, at_most: Duration) -> io::Result<()> {
        let limit = at_most.min(self.limits().silence);
        let started = Instant::now();
        while started.elapsed() < limit {
            self.check()?;
            self.front.waiting(started.elapsed());
            if os::wait(stream.as_raw_fd(), ready, SLICE.min(limit)) {
                return Ok(());
            }
        }
        Err(ErrorKind::TimedOut.into())
    }

    fn connect_to_any(&self, addresses: &[SocketAddr]) -> io::Result<TcpStream> {
        let mut failure = io::Error::from(ErrorKind::HostUnreachable);
        for address in addresses {
            match self.connect_to(*address) {
                Ok(stream) => return Ok(stream),
                // "Refused" says more than the "unavailable" of a second address on a machine without IPv6.
                Err(_) if failure.kind() == ErrorKind::ConnectionRefused => {}
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn connect_to(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let stream = os::start_connecting(address)?;
        self.wait(&stream, Ready::ToWrite, CONNECT_LIMIT)
            .map_err(|_| io::Error::from(ErrorKind::HostUnreachable))?;
        stream.take_error()?.map_or(Ok(()), Err)?;
        stream.set_nodelay(true).map(|()| stream)
    }
}

impl fmt::Debug for Timeouts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Timeouts")
    }
}

impl<In: Transport> Connector<In> for Timeouts {
    type Out = Either<In, PollingTcp>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        tunnel: Option<In>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        if let Some(tunnel) = tunnel {
            return Ok(Some(Either::A(tunnel))); // Through a proxy, whose own connection was made here.
        }
        self.limits().connections_opened += 1;
        let buffers = LazyBuffers::new(BUFFER_BYTES, BUFFER_BYTES);
        Ok(Some(Either::B(PollingTcp {
            stream: self.connect_to_any(&details.addrs)?,
            buffers,
            timeouts: self.clone(),
        })))
    }
}

#[derive(Debug)]
pub struct PollingTcp {
    stream: TcpStream,
    buffers: LazyBuffers,
    timeouts: Timeouts,
}

impl Transport for PollingTcp {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        let mut unsent = &self.buffers.output()[..amount];
        while !unsent.is_empty() {
            match self.stream.write(unsent) {
                Ok(count) => unsent = &unsent[count..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.timeouts
                        .wait(&self.stream, Ready::ToWrite, Duration::MAX)?;
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        loop {
            self.timeouts.check()?;
            match self.stream.read(self.buffers.input_append_buf()) {
                Ok(count) => {
                    self.buffers.input_appended(count);
                    return Ok(count > 0);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.timeouts
                        .wait(&self.stream, Ready::ToRead, Duration::MAX)?;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// An idle connection has nothing to read; anything there is the server closing it.
    fn is_open(&mut self) -> bool {
        !os::wait(self.stream.as_raw_fd(), Ready::ToRead, Duration::ZERO)
    }
}
