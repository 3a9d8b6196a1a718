//! Each command runs in a job object, which Windows ends when the server's handle to it closes.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio::sync::{Mutex, mpsc};

use super::{Exit, Launch, SpawnError, StdinKind};
use crate::sync::lock;

/// No larger than the smallest buffer that `read` is given.
const CHUNK_BYTES: usize = 4096;

/// Waiting on the job would wait for all its members, so the main process is polled.
const EXIT_POLL: Duration = Duration::from_millis(5);

pub struct Child {
    job: std::sync::Mutex<Box<dyn ChildWrapper>>,
    output: Mutex<mpsc::Receiver<Vec<u8>>>,
    input: Option<Input>,
}

/// A pipe: an interactive child gets no console here.
#[derive(Clone)]
pub struct Input(Arc<Mutex<ChildStdin>>);

impl Child {
    /// A sandbox is not applied. The gate has seen to it that a person accepts that.
    pub async fn spawn(launch: &Launch) -> Result<Self, SpawnError> {
        Self::start(launch).map_err(|error| launch.failure(error))
    }

    fn start(launch: &Launch) -> io::Result<Self> {
        let argv = launch.argv();
        let program = find_program(&argv[0], launch.environment.get("PATH"), &launch.folder);
        let (mut reader, writer) = io::pipe()?;
        let mut command = tokio::process::Command::new(program.ok_or(io::ErrorKind::NotFound)?);
        command
            .args(&argv[1..])
            .current_dir(&launch.folder)
            .env_clear()
            .envs(launch.environment.iter());
        command.stdin(match launch.stdin {
            StdinKind::Empty => Stdio::null(),
            StdinKind::Silent | StdinKind::Terminal => Stdio::piped(),
        });
        command.stdout(writer.try_clone()?).stderr(writer);
        let mut job = CommandWrap::from(command)
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()?;
        // A silent stdin stays with the job, which keeps it open.
        let input = job
            .stdin()
            .take_if(|_| launch.stdin == StdinKind::Terminal)
            .map(|stdin| Input(Arc::new(Mutex::new(stdin))));
        let (chunks, output) = mpsc::channel(16);
        std::thread::spawn(move || {
            let mut buffer = [0; CHUNK_BYTES];
            while let Ok(length @ 1..) = reader.read(&mut buffer)
                && chunks.blocking_send(buffer[..length].to_vec()).is_ok()
            {}
        });
        Ok(Self {
            job: job.into(),
            output: output.into(),
            input,
        })
    }

    pub fn input(&self) -> Option<Input> {
        self.input.clone()
    }

    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        let chunk = self.output.lock().await.recv().await.unwrap_or_default();
        buffer[..chunk.len()].copy_from_slice(&chunk);
        chunk.len()
    }

    /// An anonymous pipe's size is fixed here.
    pub fn widen_output(&self) {}

    pub async fn wait(&self) -> Exit {
        loop {
            let status = lock(&self.job).inner_mut().try_wait();
            match status {
                Ok(None) => tokio::time::sleep(EXIT_POLL).await,
                ended => {
                    return Exit::Code(
                        ended
                            .ok()
                            .flatten()
                            .and_then(|status| status.code())
                            .unwrap_or(-1),
                    );
                }
            }
        }
    }

    pub async fn stop(&self) {
        let _ = lock(&self.job).start_kill();
    }

    /// Closing the job ends whatever is left in it.
    pub async fn has_leftovers(&self) -> bool {
        false
    }

    pub fn must_leave_nothing(&self) -> bool {
        false
    }

    /// A command has no temporary folder of its own here.
    pub async fn clean_up(self) {}
}

impl Input {
    pub async fn send(&self, bytes: &[u8]) -> io::Result<()> {
        let mut stdin = self.0.lock().await;
        stdin.write_all(bytes).await?;
        stdin.flush().await
    }
}

/// Git's `sh`, which its installer leaves off the `PATH`.
pub fn default_shell() -> Vec<String> {
    let git = find_program("git", std::env::var_os("PATH").as_deref(), Path::new("."));
    let beside_git = git
        .iter()
        .flat_map(|git| git.ancestors().skip(2).take(2))
        .map(PathBuf::from);
    let usual = std::env::var_os("ProgramFiles").map(|folder| Path::new(&folder).join("Git"));
    let sh = beside_git
        .chain(usual)
        .map(|root| root.join(r"bin\sh.exe"))
        .find(|sh| sh.is_file());
    vec![
        sh.map_or("sh".into(), |sh| sh.display().to_string()),
        "-c".into(),
    ]
}

pub fn find_program(name: &str, path: Option<&OsStr>, folder: &Path) -> Option<PathBuf> {
    let places = if name.contains(['/', '\\']) {
        vec![PathBuf::new()]
    } else {
        std::env::split_paths(path?).collect()
    };
    let files = |place: PathBuf| {
        [".exe", ".cmd", ".bat", ""]
            .map(|ending| folder.join(&place).join(format!("{name}{ending}")))
    };
    places
        .into_iter()
        .flat_map(files)
        .find(|file| file.is_file())
}

pub fn termination() -> impl Future<Output = u8> {
    let mut interrupt = tokio::signal::windows::ctrl_c().expect("Ctrl-C can be caught");
    async move {
        interrupt.recv().await;
        130
    }
}

/// Job objects need no helper.
pub fn run_reaper_if_asked() {}

pub fn gaps(_: &super::Sandbox) -> Vec<super::Gap> {
    vec![super::Gap::Everything]
}

pub fn enforcement() -> super::sandbox::Enforcement {
    super::sandbox::Enforcement {
        means: "nothing, as Windows has no sandbox".into(),
        remedy: Some("Run mcp-cli under WSL."),
    }
}

pub fn signal_name(_: i32) -> Option<&'static str> {
    None
}

type Streams = (
    Box<dyn AsyncRead + Send + Unpin>,
    Box<dyn AsyncWrite + Send + Unpin>,
);

/// The standard streams are never sockets here.
pub fn standard_streams() -> Option<Streams> {
    None
}

/// Windows sets no limit that a server would reach.
pub fn most_open_files() -> usize {
    usize::MAX
}
