//! The package and build caches of the usual toolchains: not their programs, settings or credentials.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use crate::process::{Environment, find_program};
use crate::sync::lock;

/// How long it is remembered which toolchains a `PATH` has.
const MEMORY: Duration = Duration::from_secs(5);

struct Toolchain {
    /// A missing cache is made only where one of these is installed, or is in the project.
    programs: &'static [&'static str],
    /// Each is a list of choices, of which the first that can be filled in counts. `$NAME` is a
    /// variable, `~` the home folder, and `+` the user's folder of caches. Only folders end in `/`.
    caches: &'static [&'static str],
}

const fn toolchain(
    programs: &'static [&'static str],
    caches: &'static [&'static str],
) -> Toolchain {
    Toolchain { programs, caches }
}

#[rustfmt::skip]
const TOOLCHAINS: &[Toolchain] = &[
    toolchain(&["cargo"], &[
        "$CARGO_HOME/registry/ ~/.cargo/registry/", "$CARGO_HOME/git/ ~/.cargo/git/", "$CARGO_TARGET_DIR/",
        "$CARGO_HOME/.package-cache ~/.cargo/.package-cache", "$CARGO_HOME/.package-cache-mutate ~/.cargo/.package-cache-mutate",
    ]),
    toolchain(&["npm"], &["$npm_config_cache/ $NPM_CONFIG_CACHE/ ~/.npm/", "+/node-gyp/"]),
    toolchain(&["pnpm"], &["$PNPM_HOME/store/ $XDG_DATA_HOME/pnpm/store/ ~/.local/share/pnpm/store/", "+/pnpm/"]),
    #[cfg(target_os = "macos")]
    toolchain(&["pnpm"], &["~/Library/pnpm/store/"]),
    toolchain(&["yarn"], &["$YARN_CACHE_FOLDER/ +/yarn/", "~/.yarn/berry/"]),
    toolchain(&["bun"], &["$BUN_INSTALL_CACHE_DIR/ ~/.bun/install/cache/"]),
    toolchain(&["deno"], &["$DENO_DIR/ +/deno/"]),
    toolchain(&["pip", "pip3"], &["$PIP_CACHE_DIR/ +/pip/"]),
    toolchain(&["uv"], &["$UV_CACHE_DIR/ $XDG_CACHE_HOME/uv/ ~/.cache/uv/"]),
    toolchain(&["poetry"], &["$POETRY_CACHE_DIR/ +/pypoetry/"]),
    toolchain(&["pdm"], &["+/pdm/"]),
    toolchain(&["tox", "nox", "virtualenv"], &["+/virtualenv/", "~/.local/share/virtualenv/"]),
    toolchain(&["go"], &["$GOCACHE/ +/go-build/", "$GOMODCACHE/ $GOPATH/pkg/mod/ ~/go/pkg/mod/", "$GOPATH/pkg/sumdb/ ~/go/pkg/sumdb/"]),
    toolchain(&["golangci-lint"], &["+/golangci-lint/"]),
    toolchain(&["staticcheck"], &["+/staticcheck/"]),
    toolchain(&["mvn", "./mvnw"], &["~/.m2/repository/", "~/.m2/wrapper/"]),
    toolchain(&["gradle", "./gradlew"], &[
        "$GRADLE_USER_HOME/caches/ ~/.gradle/caches/", "$GRADLE_USER_HOME/wrapper/ ~/.gradle/wrapper/",
        "$GRADLE_USER_HOME/native/ ~/.gradle/native/", "$GRADLE_USER_HOME/daemon/ ~/.gradle/daemon/",
        "$GRADLE_USER_HOME/workers/ ~/.gradle/workers/", "$GRADLE_USER_HOME/.tmp/ ~/.gradle/.tmp/",
        "$GRADLE_USER_HOME/notifications/ ~/.gradle/notifications/",
    ]),
    toolchain(&["sbt"], &["+/coursier/", "~/.ivy2/cache/", "~/.sbt/boot/"]),
    toolchain(&["dotnet"], &["$NUGET_PACKAGES/ ~/.nuget/packages/", "~/.local/share/NuGet/"]),
    toolchain(&["composer"], &["$COMPOSER_CACHE_DIR/ +/composer/"]),
    toolchain(&["bundle"], &["~/.bundle/cache/", "+/gem/", "+/rubocop_cache/"]),
    toolchain(&["ccache"], &["$CCACHE_DIR/ +/ccache/"]),
    toolchain(&["sccache"], &["$SCCACHE_DIR/ +/sccache/"]),
    toolchain(&["zig"], &["+/zig/"]),
    toolchain(&["mise"], &["+/mise/"]),
];

/// The caches that exist, after making those of the toolchains that are installed.
pub fn caches(
    environment: &Environment,
    home: &Path,
    root: &Path,
    purpose: super::Purpose,
) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (index, toolchain) in TOOLCHAINS.iter().enumerate() {
        for choices in toolchain.caches {
            let Some(path) = choices
                .split(' ')
                .find_map(|choice| fill_in(choice, environment, home))
            else {
                continue;
            };
            let is_wanted = || {
                purpose == super::Purpose::Running
                    && choices.ends_with('/')
                    && is_installed(index, environment, root)
            };
            if path.exists() || is_wanted() && std::fs::create_dir_all(&path).is_ok() {
                found.push(path);
            }
        }
    }
    found
}

fn fill_in(choice: &str, environment: &Environment, home: &Path) -> Option<PathBuf> {
    // GOPATH is a list, whose first folder holds the cache.
    let variable = |name| {
        std::env::split_paths(environment.get(name)?)
            .next()
            .filter(|path| path.is_absolute())
    };
    let (start, rest) = choice.split_once('/')?;
    let base = match start {
        "~" => home.into(),
        "+" if cfg!(target_os = "macos") => home.join("Library/Caches"),
        "+" => variable("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache")),
        _ => variable(start.strip_prefix('$')?)?,
    };
    Some(base.join(rest).components().collect())
}

fn is_installed(toolchain: usize, environment: &Environment, root: &Path) -> bool {
    type Key = (usize, OsString, PathBuf);
    static ABSENT: LazyLock<Mutex<HashMap<Key, Instant>>> = LazyLock::new(Mutex::default);
    let path = environment.get("PATH");
    let key = (
        toolchain,
        path.unwrap_or_default().to_owned(),
        root.to_owned(),
    );
    let mut absent = lock(&ABSENT);
    if absent.get(&key).is_some_and(|seen| seen.elapsed() < MEMORY) {
        return false;
    }
    let is_installed = TOOLCHAINS[toolchain]
        .programs
        .iter()
        .any(|program| find_program(program, path, root).is_some());
    if !is_installed {
        absent.insert(key, Instant::now());
    }
    is_installed
}
