//! Docker Compose.

use serde_json::json;

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::Folder;
use crate::cli::init::group::Group;
use crate::cli::init::survey::COMPOSE_FILES;

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let entry = |name, description, rest| {
        Entry::new(name, description, &format!("docker compose {rest}")).fetching(&["~/.docker"])
    };
    let entries = vec![
        // An agent can edit the compose file, and a container can mount anything.
        entry(
            "compose_up",
            "Start the services, and wait until they are up",
            "up --detach --wait",
        )
        .risk("confirm"),
        entry("compose_ps", "Show the services' state", "ps").risk("readOnly"),
        entry(
            "compose_logs",
            "Show the services' latest log lines",
            r#"logs --tail 200 ${SERVICE:+"$SERVICE"}"#,
        )
        .argument("SERVICE", "Only this service", json!({}))
        .risk("readOnly"),
        entry(
            "compose_down",
            "Stop the services and remove their containers",
            "down",
        )
        .risk("confirm"),
    ];
    Ok(folder
        .first(&COMPOSE_FILES)
        .map(|file| Group::new(file, "docker", entries)))
}
