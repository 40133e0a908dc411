//! Starts Postgres on a private socket, or joins the one that another Vibeproof process runs in the same folder.

use std::fs::File;
use std::os::unix::fs::{DirBuilderExt, chown};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use tokio::process::Command;
use tokio::time::Instant;

use super::find_postgres;
use crate::{BackendError, Result};

const SUPERVISE: &str = include_str!("supervise.sh");
/// Recovery after a power cut can take a while.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const SETTINGS: [&str; 5] =
    ["listen_addresses=", "max_connections=300", "jit=off", "timezone=UTC", "log_min_messages=fatal"];
const UNSAFE_SETTINGS: [&str; 3] = ["fsync=off", "synchronous_commit=off", "full_page_writes=off"];
const NOBODY: u32 = 65534;
const FOLDER_DESCRIPTOR: i32 = 4;

/// Postgres runs for as long as any process has one of these for its folder.
pub(super) struct Server {
    pub options: PgConnectOptions,
    _keep_alive: File,
}

/// How Postgres's programs are run.
struct Launcher {
    programs: PathBuf,
    folder: PathBuf,
    /// Postgres refuses to run as root, so root runs it as this user and group.
    account: Option<(u32, u32)>,
}

impl Server {
    /// With no `folder`, the data is thrown away at the end, and is never flushed to disk.
    pub async fn start(folder: Option<&Path>) -> Result<Self> {
        let is_durable = folder.is_some();
        let folder = match folder {
            Some(folder) => std::path::absolute(folder)?,
            None => private_folder()?,
        };
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let lock = File::create(folder.join("start.lock"))?;
        let _lock =
            tokio::task::spawn_blocking(|| lock.lock().map(|()| lock)).await.map_err(std::io::Error::other)??;

        let pipe = folder.join("keep-alive");
        if !pipe.exists() {
            run(Command::new("mkfifo").arg(&pipe)).await?;
        }
        let _keep_alive = File::options().read(true).write(true).open(&pipe)?;
        if let Some(options) = running_in(&folder).await {
            return Ok(Self { options, _keep_alive });
        }
        let launcher = Launcher::new(folder).await?;
        let socket = launcher.start(&pipe, is_durable).await?;
        fs_err::write(launcher.folder.join("socket-folder"), socket.as_os_str().as_encoded_bytes())?;
        Ok(Self { options: options_for(&socket), _keep_alive })
    }
}

/// A socket's path has at most about 100 bytes, so it cannot be in the data folder or under any TMPDIR.
fn private_folder() -> Result<PathBuf> {
    let mode = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    Ok(tempfile::Builder::new().prefix("vibeproof-postgres-").permissions(mode).tempdir_in("/tmp")?.keep())
}

fn options_for(socket: &Path) -> PgConnectOptions {
    let options = PgConnectOptions::new_without_pgpass().socket(socket).port(5432);
    options.username("postgres").database("postgres").ssl_mode(sqlx::postgres::PgSslMode::Disable)
}

async fn running_in(folder: &Path) -> Option<PgConnectOptions> {
    let pointer = folder.join("socket-folder");
    let options = options_for(Path::new(&std::fs::read_to_string(&pointer).ok()?));
    // The supervisor removes the file just before it stops Postgres.
    (options.connect().await.is_ok() && pointer.exists()).then_some(options)
}

async fn run(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().await?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        false => Err(BackendError::Start(String::from_utf8_lossy(&output.stderr).trim().into())),
    }
}

impl Launcher {
    async fn new(folder: PathBuf) -> Result<Self> {
        let major = std::fs::read_to_string(folder.join("data/PG_VERSION")).ok().and_then(|it| it.trim().parse().ok());
        let programs =
            find_postgres(major).filter(|it| it.join("initdb").is_file()).ok_or(BackendError::NotInstalled)?;
        let mut account = None;
        if rustix::process::geteuid().is_root() {
            let id = async |flag| run(Command::new("id").args([flag, "postgres"])).await.ok()?.parse().ok();
            account = Some((id("-u").await.unwrap_or(NOBODY), id("-g").await.unwrap_or(NOBODY)));
        }
        let launcher = Self { programs, folder, account };
        launcher.hand_over(&launcher.folder)?;
        Ok(launcher)
    }

    fn hand_over(&self, folder: &Path) -> Result<()> {
        Ok(self.account.map_or(Ok(()), |(user, group)| chown(folder, Some(user), Some(group)))?)
    }

    /// The folder as the programs see it. Another user cannot enter root's home, but can follow an open descriptor.
    fn visible_folder(&self) -> PathBuf {
        self.account.map_or(self.folder.clone(), |_| format!("/proc/self/fd/{FOLDER_DESCRIPTOR}").into())
    }

    fn command(&self, program: &Path) -> Result<Command> {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C").current_dir("/");
        if let Some((user, group)) = self.account {
            let mapping = FdMapping { parent_fd: File::open(&self.folder)?.into(), child_fd: FOLDER_DESCRIPTOR };
            command.uid(user).gid(group).fd_mappings(vec![mapping]).map_err(std::io::Error::other)?;
        }
        Ok(command)
    }

    async fn initialize(&self, is_durable: bool) -> Result<()> {
        // Under another name at first, so that an interrupted start leaves nothing that looks complete.
        let unfinished = self.folder.join("data.new");
        if unfinished.exists() {
            fs_err::remove_dir_all(&unfinished)?;
        }
        let mut initdb = self.command(&self.programs.join("initdb"))?;
        initdb.arg("-D").arg(self.visible_folder().join("data.new"));
        // ICU sorts and folds case as hosted Supabase does, whatever locales this machine has.
        initdb.args(["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C"]);
        initdb.args(["--locale-provider=icu", "--icu-locale=en-US"]).args((!is_durable).then_some("--no-sync"));
        run(&mut initdb).await?;
        Ok(fs_err::rename(unfinished, self.folder.join("data"))?)
    }

    /// Returns the socket's folder once Postgres answers there.
    async fn start(&self, pipe: &Path, is_durable: bool) -> Result<PathBuf> {
        if !self.folder.join("data").exists() {
            self.initialize(is_durable).await?;
        }
        let (deadline, log) = (Instant::now() + START_TIMEOUT, self.folder.join("postgres.log"));
        loop {
            // The supervisor removes the socket's folder at the end, and so all of a temporary cluster.
            let socket = if is_durable { private_folder()? } else { self.folder.clone() };
            self.hand_over(&socket)?;
            let mut supervisor = self.command(Path::new("/bin/sh"))?;
            supervisor.args(["-c", SUPERVISE, "vibeproof-postgres"]).arg(self.visible_folder()).arg(&socket);
            supervisor.arg(self.programs.join("postgres")).arg("-D").arg(self.visible_folder().join("data"));
            let settings = SETTINGS.iter().chain(UNSAFE_SETTINGS.iter().filter(|_| !is_durable));
            supervisor.arg("-k").arg(&socket).args(settings.flat_map(|setting| ["-c", setting]));
            let (output, written) = (File::options().create(true).append(true).open(&log)?, File::open(&log)?);
            let known_bytes = written.metadata()?.len() as usize;
            // In a group of its own, so that Ctrl+C does not end it before the requests under way.
            supervisor.stdin(File::open(pipe)?).stdout(Stdio::null()).stderr(output).process_group(0);
            let mut supervisor = supervisor.spawn()?;
            while supervisor.try_wait()?.is_none() && Instant::now() < deadline {
                if options_for(&socket).connect().await.is_ok() {
                    return Ok(socket);
                }
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            let said = std::io::read_to_string(written)?.split_off(known_bytes);
            // The last process's Postgres is still shutting down.
            if !said.contains("postmaster.pid") || Instant::now() >= deadline {
                return Err(BackendError::Start(said.trim().into()));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}
