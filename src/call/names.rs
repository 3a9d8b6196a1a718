use crate::config::Snapshot;

/// A command of the same name wins.
pub fn built_in_name(snapshot: &Snapshot, name: &str) -> String {
    let mut name = name.to_owned();
    while snapshot.command(&name).is_some() {
        name.insert_str(0, "mcp_cli_");
    }
    name
}
