//! Starts the browser's process and ends it. This is the only part that is tied to Unix.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal};
use tokio::net::unix::pipe;

use crate::cdp::Session;
use crate::discover::scratch_for;
use crate::profile::Profile;

/// A proxy that the browser is told not to resolve. Whatever is routed through it fails without touching the network.
pub(crate) const UNREACHABLE_PROXY: &str = "blocked.invalid";

const FLAGS: &[&str] = &[
    // The browser exits when the pipe closes, so it cannot outlive this process, and no port is opened.
    "--remote-debugging-pipe",
    "--no-startup-window",
    // Nothing of its own goes out, and nothing of the user's is read.
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-quic",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
    // WebRTC would otherwise go round the proxy that confines a generated app. The two builds spell it differently.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    // Every tab acts as the one in front, and takes input at once.
    "--allow-pre-commit-input",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-renderer-backgrounding",
    "--autoplay-policy=no-user-gesture-required",
    // A tab and all its frames stay in one process, which one session drives and the next page reuses.
    "--disable-back-forward-cache",
    "--disable-site-isolation-trials",
    "--disable-features=RenderDocument,ProactivelySwapBrowsingInstance,IsolateSandboxedIframes,\
     OriginKeyedProcessesByDefault,SpareRendererForSitePerProcess,PaintHolding,HttpsUpgrades,Translate,MediaRouter,\
     OptimizationHints,AutofillServerCommunication,DeferRendererTasksAfterInput,ScriptStreaming,SmallScriptStreaming",
    // Pages live briefly. With streaming off (above) V8 reuses the code that it compiled for the page before, and
    // only code that is really hot repays optimising.
    "--js-flags=--no-maglev --invocation-count-for-turbofan=60000 --no-flush-bytecode --min-semi-space-size=16",
    // Only WebGL needs the graphics driver, so it is not started before the first page.
    "--disable-gpu-compositing",
    "--disable-gpu-early-init",
    "--enable-features=NetworkServiceInProcess2,CDPScreenshotNewSurface",
    // The same pixels on every machine: a desktop with a mouse, and software rendering, for WebGL too.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "--disable-smooth-scrolling",
    "--disable-partial-raster",
    "--disable-dev-shm-usage",
    "--enable-unsafe-swiftshader",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
];

/// All that the browser gets of this process's environment: what it needs to find libraries, fonts and certificates.
const INHERITED: &[&str] =
    &["PATH", "HOME", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH", "XDG_CACHE_HOME", "XDG_DATA_DIRS"];

/// What a visible browser needs to find the screen.
const DISPLAY: &[&str] = &["DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE"];

const LOG: &str = "stderr.log";

/// A running browser. Dropping it kills the browser and removes its profile.
pub(crate) struct Process {
    child: Child,
    profile: Profile,
}

impl Process {
    /// Returns at once: commands wait in the pipe until the browser is up.
    pub fn start(executable: &Path, scratch: &Path, headed: bool) -> io::Result<(Self, Session)> {
        let scratch = scratch_for(executable, scratch);
        fs_err::create_dir_all(&scratch)?;
        let profile = Profile::create(&scratch)?;
        let (its_input, our_output) = io::pipe()?;
        let (our_input, its_output) = io::pipe()?;
        let session = Session::connect(
            pipe::Receiver::from_owned_fd(our_input.into())?,
            pipe::Sender::from_owned_fd(our_output.into())?,
        );
        let child = Command::new(executable)
            .args(FLAGS)
            .args((!headed).then_some("--headless"))
            .arg(format!("--host-resolver-rules=MAP {UNREACHABLE_PROXY} ^NOTFOUND"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            // Chromium refuses to start its sandbox as root.
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .env_clear()
            .envs(
                INHERITED
                    .iter()
                    .chain(DISPLAY.iter().filter(|_| headed))
                    .filter_map(|name| Some((name, std::env::var_os(name)?))),
            )
            .env("TMPDIR", profile.path())
            .env("LANG", "en_US.UTF-8")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(std::fs::File::create(profile.path().join(LOG))?)
            .process_group(0)
            .fd_mappings(vec![
                FdMapping { parent_fd: its_input.into(), child_fd: 3 },
                FdMapping { parent_fd: its_output.into(), child_fd: 4 },
            ])
            .map_err(io::Error::other)?
            .spawn()?;
        Ok((Self { child, profile }, session))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn folder(&self) -> &Path {
        self.profile.path()
    }

    /// The last thing that the browser printed, which usually says why it exited.
    pub fn exit_reason(&self) -> String {
        let log = fs_err::read(self.folder().join(LOG)).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let mut lines = log.lines().rev().filter(|line| !line.trim().is_empty());
        let fatal = lines.clone().find(|line| line.contains("FATAL"));
        fatal.or_else(|| lines.next()).unwrap_or("it exited without a message").to_owned()
    }

    /// Nothing in the profile is worth saving, so there is no orderly shutdown to wait for.
    pub fn kill(&self) {
        rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        self.child.wait().ok();
    }
}
