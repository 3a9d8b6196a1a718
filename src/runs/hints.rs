//! What the reader of a failure needs besides its output.

use std::time::Duration;

use super::Ending;
use crate::process::{Exit, Launch};

/// `waited` is how long the command waited for its turn.
pub fn hints(ending: &Ending, launch: &Launch, waited: Duration) -> Vec<String> {
    let lookup = match ending {
        Ending::Exited(Exit::Code(127)) if cfg!(windows) => Some(
            "A program was not found. In a path, write `/` and not `\\`, and give a batch file its ending. \
             Otherwise install the program, or add its folder to `extraPath` in the config.",
        ),
        Ending::Exited(Exit::Code(127)) => Some(
            "A program was not found. Install it, or add its folder to `extraPath` in the config.",
        ),
        Ending::Exited(Exit::Code(126)) => Some(
            "A program could not be run. If permission was denied, make it executable with `chmod +x`.",
        ),
        _ => None,
    };

    let queued =
        matches!(ending, Ending::TimedOut { after, .. } if waited > *after / 10).then(|| {
            format!(
                "It spent {} of that time waiting for its turn.",
                crate::text::elapsed(waited)
            )
        });
    lookup
        .map(|remedy| where_it_looked(launch, remedy))
        .into_iter()
        .chain(queued)
        .collect()
}

pub fn where_it_looked(launch: &Launch, remedy: &str) -> String {
    let path = launch
        .environment
        .get("PATH")
        .map_or("(not set)".into(), |path| path.to_string_lossy());
    format!(
        "{remedy}\nfolder: {}\nPATH: {path}",
        launch.folder.display()
    )
}
