//! Settles the roles that depend on a line's neighbours.

use super::recognise::Reading;
use super::role::Role;
use crate::output::show::line::Line;

pub(super) fn settle(lines: &[Line], readings: &[Reading], roles: &mut [Role]) {
    protect_diffs(lines, roles);
    settle_outline(lines, roles);
    for index in 0..roles.len() {
        let above = index.checked_sub(1).map(|above| roles[above]);
        match roles[index] {
            Role::Name if !matches!(above, Some(Role::Failure | Role::Name)) => {
                roles[index] = Role::Unknown;
            }
            Role::MentionList => settle_mention_list(lines, roles, index),
            Role::Frame | Role::PythonFrame | Role::Note => {
                settle_frame(lines, roles, index, readings[index])
            }
            Role::Statement => settle_listing(lines, roles, index),
            Role::Title if readings[index].is_in_library => roles[index] = Role::Noise,
            _ => {}
        }
    }
    for role in roles.iter_mut() {
        if matches!(role, Role::Listing | Role::Function) {
            *role = Role::Unknown;
        }
    }
    fold_group_titles(lines, roles);
}

fn is_caret(line: &Line) -> bool {
    let text = line.text.trim_ascii_end();
    text.ends_with(['^', '~']) && text.bytes().all(|byte| b" |^~".contains(&byte))
}

/// A hunk is text under comparison, however much it looks like a tool's own lines.
fn protect_diffs(lines: &[Line], roles: &mut [Role]) {
    let mut is_in_hunk = false;
    for (line, role) in lines.iter().zip(roles) {
        let is_hunk_line = line.text.starts_with([' ', '+', '-', '\\']);
        is_in_hunk = line.text.starts_with("@@ -") || is_in_hunk && is_hunk_line;
        if is_in_hunk && !matches!(role, Role::Frame | Role::Failure) {
            *role = Role::Unknown;
        }
    }
}

fn settle_outline(lines: &[Line], roles: &mut [Role]) {
    let mut is_outline_over = false;
    for (line, role) in lines.iter().zip(roles) {
        is_outline_over |= matches!(role, Role::Failure | Role::Summary);
        if *role == Role::Outline {
            let is_remark = is_outline_over || line.text.contains("(PENDING");
            *role = if is_remark {
                Role::Unknown
            } else {
                Role::Progress
            };
        }
    }
}

fn settle_mention_list(lines: &[Line], roles: &mut [Role], heading: usize) {
    roles[heading] = Role::Noise;
    for index in heading + 1..roles.len() {
        if roles[index] == Role::Blank || lines[index].indent() <= lines[heading].indent() {
            break;
        }
        roles[index] = Role::Mention;
    }
}

/// The lines that belong to a frame are folded with it if it is a library's.
fn settle_frame(lines: &[Line], roles: &mut [Role], frame: usize, reading: Reading) {
    let is_own = !reading.is_in_library;
    let attached = if is_own { Role::Detail } else { Role::Noise };
    if frame > 0 && roles[frame - 1] == Role::Function {
        roles[frame - 1] = attached;
    }
    for index in frame + 1..roles.len() {
        let is_source = match (roles[frame], roles[index]) {
            (Role::PythonFrame, Role::Unknown | Role::Listing | Role::Detail) => {
                lines[index].indent() > lines[frame].indent()
            }
            (Role::Note, Role::Detail) => true,
            _ => false,
        };
        if !is_source {
            break;
        }
        let is_underlining = roles[frame] == Role::PythonFrame && is_caret(&lines[index]);
        roles[index] = if is_underlining {
            Role::Noise
        } else {
            attached
        };
    }
    if !is_own || roles[frame] == Role::Note {
        roles[frame] = attached;
    }
}

/// Folds the source around the statement that failed. Some tools mark that statement, and others
/// put a caret below it.
fn settle_listing(lines: &[Line], roles: &mut [Role], mark: usize) {
    let (statement, below) = if is_caret(&lines[mark]) {
        (mark.saturating_sub(1), Role::Noise)
    } else {
        (mark, Role::Detail)
    };
    roles[mark] = Role::Noise;
    if statement == mark || roles[statement] == Role::Listing {
        roles[statement] = Role::Statement;
    }
    for role in roles[..statement].iter_mut().rev() {
        match role {
            Role::Listing => *role = Role::Noise,
            Role::Blank => {}
            _ => break,
        }
    }
    for index in mark + 1..roles.len() {
        if roles[index] != Role::Listing {
            break;
        }
        roles[index] = if is_caret(&lines[index]) {
            Role::Noise
        } else {
            below
        };
    }
}

/// A group's name stands one level out from the tests in it. What a test prints is not indented.
fn fold_group_titles(lines: &[Line], roles: &mut [Role]) {
    const LEVEL: usize = 2;
    for index in (1..roles.len()).rev() {
        if roles[index - 1] == Role::Unknown
            && matches!(roles[index], Role::Progress | Role::Mention)
        {
            let indent = lines[index - 1].indent();
            if indent >= LEVEL && indent + LEVEL == lines[index].indent() {
                roles[index - 1] = Role::Progress;
            }
        }
    }
}
