//! The folders that toolchains keep in the user's home. Commands use the real ones, since a build
//! without them would download and compile everything again.

use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::running::executor::{Downloader, Invocation};

pub(super) struct Caches {
    cargo: PathBuf,
    rustup: PathBuf,
    go_builds: PathBuf,
    go_modules: PathBuf,
    go_path: PathBuf,
    /// Where every `go` command counts its own use, unless the user has switched that off.
    go_counters: PathBuf,
}

impl Caches {
    pub fn find() -> Caches {
        let home = std::env::home_dir().unwrap_or_default();
        let native = etcetera::base_strategy::choose_native_strategy().ok();
        let user_cache = native.as_ref().map(BaseStrategy::cache_dir).unwrap_or_default();
        let user_settings = match &native {
            Some(native) if cfg!(target_os = "macos") => native.data_dir(),
            Some(native) => native.config_dir(),
            None => PathBuf::new(),
        };
        // What `go env -w` has stored.
        let go_settings = fs::read_to_string(user_settings.join("go/env")).unwrap_or_default();
        let setting = |name: &str| {
            let stored =
                go_settings.lines().find_map(|line| line.strip_prefix(&format!("{name}=")));
            let value = std::env::var_os(name).or(stored.map(Into::into))?;
            std::env::split_paths(&value).next().filter(|path| path.is_absolute())
        };
        let go_path = setting("GOPATH").unwrap_or(home.join("go"));
        Caches {
            cargo: setting("CARGO_HOME").unwrap_or(home.join(".cargo")),
            rustup: setting("RUSTUP_HOME").unwrap_or(home.join(".rustup")),
            go_builds: setting("GOCACHE").unwrap_or(user_cache.join("go-build")),
            go_modules: setting("GOMODCACHE").unwrap_or(go_path.join("pkg/mod")),
            go_path,
            go_counters: user_settings.join("go/telemetry"),
        }
    }

    /// What leads the tools to these folders, though `HOME` has changed.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let all = [
            ("CARGO_HOME", self.cargo.as_path()),
            ("RUSTUP_HOME", &self.rustup),
            ("GOCACHE", &self.go_builds),
            ("GOMODCACHE", &self.go_modules),
        ];
        all.into_iter().filter(|(_, folder)| folder.is_dir())
    }

    pub fn holds(&self, path: &Path) -> bool {
        let is_cargos = path.starts_with(&self.cargo) && !path.ends_with("config.toml");
        is_cargos
            || [&self.rustup, &self.go_builds, &self.go_modules]
                .iter()
                .any(|folder| path.starts_with(folder))
    }

    pub fn writable_for(&self, invocation: &Invocation) -> Vec<PathBuf> {
        // A test may start `go build`, and all that this folder holds can be built again.
        let mut folders = vec![self.go_builds.clone()];
        match invocation.downloads {
            Some(Downloader::Cargo) => folders.extend([self.cargo.clone(), self.rustup.clone()]),
            Some(Downloader::Go) => {
                folders.extend([self.go_modules.clone(), self.go_path.join("pkg/sumdb")]);
                folders.extend(self.go_counters.is_absolute().then(|| self.go_counters.clone()));
                for folder in &folders {
                    fs::create_dir_all(folder).ok();
                }
            }
            None => {}
        }
        folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect()
    }
}
