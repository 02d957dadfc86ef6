//! A runtime under test as a child process, which cannot block us or outlive us.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use crate::cancel::{CancelToken, Stop};
use crate::limits::REPLY_SIZE;

/// How often a wait looks at the limits and at the child.
const TICK: Duration = Duration::from_millis(10);

/// How long the last output of a child may take to reach us, or its exit to follow that.
const LAG: Duration = Duration::from_millis(500);

/// How many times the usual timeout a heavy program gets, so that a naive evaluator is not taken to hang.
const HEAVY_FACTOR: u32 = 10;

/// Kills its process group once its standard input closes, which happens however we end.
const GROUP_LEADER: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

/// Why a dialogue ended with no verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Breakdown {
    /// It said nothing for so long.
    Hang(Duration),
    /// How it ended, in words.
    Death(String),
    Garbage {
        line: String,
        cause: String,
    },
    Unsupported(String),
    NothingObserved,
    /// Facts held, but none of an observed relation, and no message was sent.
    NothingCompared,
    Stopped(Stop),
}

impl Breakdown {
    /// Whether the runtime can take the next `init`.
    pub(super) fn is_orderly(&self) -> bool {
        matches!(self, Self::Unsupported(_) | Self::NothingObserved)
    }
}

pub(super) struct Runtime {
    process: process::Child,
    /// It leads the process group of the runtime and of all that the runtime starts.
    _leader: GroupLeader,
    /// Dropping it closes the child's standard input.
    requests: Option<Sender<String>>,
    replies: Receiver<Result<String, Breakdown>>,
    timeout: Duration,
    /// The program is heavy, so a reply may take longer.
    pub(super) is_heavy: bool,
    cancel: CancelToken,
}

struct GroupLeader(process::Child);

impl Runtime {
    /// `command` is not empty. The child keeps our standard error.
    pub(super) fn start(
        command: &[OsString],
        timeout: Duration,
        cancel: CancelToken,
    ) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", GROUP_LEADER])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let leader = GroupLeader(shell.process_group(0).spawn()?);
        let mut process = Command::new(&command[0])
            .args(&command[1..])
            .process_group(leader.0.id().cast_signed())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let ((requests, to_write), (read, replies)) = (mpsc::channel(), mpsc::sync_channel(1));
        thread::Builder::new().spawn(move || write_requests(input, &to_write))?;
        thread::Builder::new().spawn(move || read_replies(output, &read))?;
        Ok(Self {
            process,
            _leader: leader,
            requests: Some(requests),
            replies,
            timeout,
            is_heavy: false,
            cancel,
        })
    }

    fn send(&self, request: &str) {
        // A child that no longer reads shows itself by not replying.
        self.requests.iter().for_each(|requests| drop(requests.send(request.to_owned())));
    }

    /// The next line, or `None` if no more can come.
    fn listen(&mut self, since: Instant) -> Result<Option<String>, Breakdown> {
        let (mut exited, timeout) =
            (None, self.timeout.saturating_mul(if self.is_heavy { HEAVY_FACTOR } else { 1 }));
        loop {
            self.cancel.check().map_err(Breakdown::Stopped)?;
            match self.replies.recv_timeout(TICK) {
                Ok(line) => return line.map(Some),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
            // Something that the child started may hold its standard output open.
            exited = exited.or_else(|| self.status().map(|_| Instant::now()));
            match exited {
                Some(at) if at.elapsed() > LAG => return Ok(None),
                None if since.elapsed() > timeout => {
                    return Err(Breakdown::Hang(timeout));
                }
                _ => {}
            }
        }
    }

    /// How the child ends, if it does within `time` of `since`.
    fn exit(&mut self, since: Instant, time: Duration) -> Result<Option<ExitStatus>, Breakdown> {
        while self.status().is_none() && since.elapsed() < time {
            self.cancel.check().map_err(Breakdown::Stopped)?;
            thread::sleep(TICK);
        }
        Ok(self.status())
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    /// Sends one line, and waits for one.
    pub(super) fn ask(&mut self, request: &str) -> Result<String, Breakdown> {
        self.send(request);
        match self.listen(Instant::now())? {
            Some(line) => Ok(line),
            None => Err(death(self.exit(Instant::now(), LAG)?)),
        }
    }

    /// Sends the last line, and waits for the runtime to end.
    pub(super) fn close(&mut self, request: &str) -> Result<(), Breakdown> {
        self.send(request);
        self.requests = None;
        let since = Instant::now();
        if let Some(line) = self.listen(since)? {
            return Err(Breakdown::Garbage { line, cause: "`end` has no reply".into() });
        }
        match self.exit(since, self.timeout.max(LAG))? {
            Some(status) if status.success() => Ok(()),
            None => Err(Breakdown::Hang(self.timeout)),
            status => Err(death(status)),
        }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        // Either fails only if the child is gone already.
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Drop for GroupLeader {
    fn drop(&mut self) {
        // `wait` closes its standard input first.
        self.0.wait().ok();
    }
}

fn death(status: Option<ExitStatus>) -> Breakdown {
    let ended = status.map(|status| format!("ended ({status})"));
    Breakdown::Death(ended.unwrap_or_else(|| "closed its standard output".into()))
}

fn write_requests(mut input: ChildStdin, requests: &Receiver<String>) -> io::Result<()> {
    requests.iter().try_for_each(|request| input.write_all(request.as_bytes()))
}

/// Passes on each line that is not blank.
fn read_replies(output: ChildStdout, replies: &SyncSender<Result<String, Breakdown>>) {
    let mut output = BufReader::new(output);
    loop {
        let mut bytes = Vec::new();
        let read = output.by_ref().take(REPLY_SIZE.max as u64 + 1).read_until(b'\n', &mut bytes);
        let (line, _) = encoding_rs::UTF_8.decode_with_bom_removal(&bytes);
        let garbage = |cause| Err(Breakdown::Garbage { line: line.to_string(), cause });
        let reply = match (read, str::from_utf8(&bytes)) {
            (Ok(0) | Err(_), _) => return,
            _ if bytes.len() > REPLY_SIZE.max => garbage(format!("it passes {REPLY_SIZE}")),
            (_, Err(error)) => garbage(error.to_string()),
            _ if line.trim().is_empty() => continue,
            _ => Ok(line.trim_end().to_owned()),
        };
        if replies.send(reply).is_err() {
            return;
        }
    }
}
