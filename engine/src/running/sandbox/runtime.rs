//! The commands of podman and docker.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::str::FromStr;

use anyhow::{Result, bail};

use super::{Limits, SCRATCH, WORKSPACE};

/// A reference that can name only one image: `NAME@sha256:DIGEST`, or `sha256:ID`.
#[derive(Clone)]
pub(crate) struct Image(String);

impl FromStr for Image {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Image, Self::Err> {
        let (name, digest) = text.rsplit_once("sha256:").unwrap_or_default();
        // A transport such as `oci-archive:/path` would load an image from elsewhere.
        let is_name = |name: &str| {
            name.starts_with(|it: char| it.is_ascii_alphanumeric())
                && !name.contains(":/")
                && name.chars().all(|it| it.is_ascii_alphanumeric() || "._-/:".contains(it))
        };
        let is_digest =
            digest.len() == 64 && digest.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
        if is_digest && (name.is_empty() || name.strip_suffix('@').is_some_and(is_name)) {
            return Ok(Image(text.to_owned()));
        }
        Err("a tag can move, so give NAME@sha256:DIGEST or sha256:ID; \
             `podman image inspect --format '{{index .RepoDigests 0}}' TAG` prints it")
    }
}

impl fmt::Display for Image {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Runtime {
    Podman,
    Docker,
}

impl fmt::Display for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if *self == Runtime::Podman { "podman" } else { "docker" })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Abilities {
    /// The client that macOS and Windows use lacks some flags, and passes on no environment.
    is_remote: bool,
    /// Some hosts give their users no `cpu` controller, and `--cpus` is then an error.
    pub limits_cpus: bool,
}

fn succeeds(command: &mut Command) -> std::io::Result<bool> {
    Ok(command.stdin(Stdio::null()).output()?.status.success())
}

impl Runtime {
    /// The chosen runtime, or else the first that is installed, provided that it has the image.
    pub fn holding(image: &Image, chosen: Option<Runtime>) -> Result<Runtime> {
        let runtimes = chosen.map_or(vec![Runtime::Podman, Runtime::Docker], |it| vec![it]);
        for &runtime in &runtimes {
            match runtime
                .command()
                .args(["image", "inspect", &image.0])
                .stdin(Stdio::null())
                .output()
            {
                Ok(answer) if answer.status.success() => return Ok(runtime),
                Ok(answer) => bail!(
                    "{runtime} does not have the image, and goesred never pulls one; pull or build it first: {}",
                    String::from_utf8_lossy(&answer.stderr).trim()
                ),
                Err(_) => {}
            }
        }
        let names: Vec<String> = runtimes.iter().map(Runtime::to_string).collect();
        bail!(
            "there is no {} on the PATH; install it, since tests never run outside a container",
            names.join(" or ")
        )
    }

    fn command(self) -> Command {
        Command::new(self.to_string())
    }

    /// Asks podman what it can do. Docker takes the same flags everywhere.
    pub(super) fn abilities(self) -> Abilities {
        let mut ask = self.command();
        ask.args(["info", "--format", "{{.Host.ServiceIsRemote}} {{.Host.CgroupControllers}}"]);
        let answer = (self == Runtime::Podman).then(|| ask.stdin(Stdio::null()).output().ok());
        let answer = answer.flatten().filter(|it| it.status.success()).map(|it| it.stdout);
        let answer = String::from_utf8_lossy(answer.as_deref().unwrap_or_default());
        Abilities {
            is_remote: answer.starts_with("true"),
            limits_cpus: answer.is_empty() || answer.split([' ', '[', ']']).any(|it| it == "cpu"),
        }
    }

    /// Runs the image's shell on standard input.
    pub(super) fn run(
        self,
        name: &str,
        image: &Image,
        workspace: &Path,
        limits: &Limits,
        abilities: Abilities,
    ) -> Command {
        let Limits { memory_mib, processes, cpus, .. } = limits;
        let mut command = self.command();
        // Podman's default, crun, refuses hosts that mix both versions of cgroups.
        if self == Runtime::Podman
            && !abilities.is_remote
            && succeeds(Command::new("runc").arg("--version")).unwrap_or(false)
        {
            command.arg("--runtime=runc");
        }
        command.args(["run", "--rm", "--interactive", "--name", name, "--pull=never"]);
        command.args(["--network=none", "--read-only", "--cap-drop=all", "--user=65534:65534"]);
        command.args(["--security-opt=no-new-privileges", "--log-driver=none", "--no-healthcheck"]);
        command.args(["--init=false", "--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096"]);
        command.args([
            format!("--memory={memory_mib}m"),
            format!("--memory-swap={memory_mib}m"),
            format!("--pids-limit={processes}"),
            format!("--tmpfs={SCRATCH}:rw,exec,nosuid,nodev,mode=1777,size={memory_mib}m"),
            format!("--volume={}:{WORKSPACE}:ro,Z", workspace.display()),
        ]);
        command.args(abilities.limits_cpus.then(|| format!("--cpus={cpus}")));
        if self == Runtime::Podman {
            command.args(["--http-proxy=false", "--read-only-tmpfs=false"]);
            command.args((!abilities.is_remote).then_some("--env-host=false"));
            command.arg("--image-volume=ignore");
            // The last resort, should goesred be killed while a test holds the shell's input open.
            command.arg(format!("--timeout={}", limits.seconds * 10 + 3600));
        }
        command.args(["--entrypoint=sh", &image.0, "-s"]);
        command
    }

    pub(super) fn remove(self, name: &str) -> Command {
        let mut command = self.command();
        command.args(["rm", "--force", "--volumes"]);
        command.args((self == Runtime::Podman).then_some("--time=0")).arg(name);
        command
    }
}
