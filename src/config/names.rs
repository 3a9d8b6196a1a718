//! The variables that mcp-cli itself reads or sets.

/// Holds the tool's name, and tells an mcp-cli started by a command that an agent is behind it.
pub const TOOL_MARKER: &str = "MCP_CLI_TOOL";

pub const TOKEN_NAME: &str = "MCP_CLI_TOKEN";

/// Google's names, the winner first.
pub const GEMINI_KEY_NAMES: [&str; 2] = ["GOOGLE_API_KEY", "GEMINI_API_KEY"];
