//! Choosing files for a question, and fitting them to the budget.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use ignore::DirEntry;
use serde_json::{Value, json};

use super::files::Project;
use crate::config::read_text;
use crate::gemini::{Failure, FileFault};
use crate::output::Secrets;
use crate::text::{clip, count};

/// Less of a file than this tells a reader nothing, so later files are left out instead.
const SMALLEST_SHARE: usize = 3000;

/// Larger files are seldom source, and would make a search slow.
const LARGEST_SEARCHED: u64 = 512 * 1024;

const LONGEST_LINE: usize = 1000;

#[derive(Default)]
pub struct Selection {
    wanted: Vec<(PathBuf, Option<RangeInclusive<usize>>)>,
    left_out: Vec<String>,
}

#[derive(Default)]
pub struct Gathered {
    pub files: Vec<Value>,
    /// Each file's name, and the lines of it that were sent.
    pub sent: Vec<(String, RangeInclusive<usize>)>,
    pub left_out: Vec<String>,
}

/// What a newcomer would open first: a README or manifest, then whatever is nearest the top.
fn reading_order(entry: &DirEntry) -> Option<i64> {
    const FIRST: [&str; 6] = [
        "README",
        "Cargo.toml",
        "package.json",
        "pyproject.toml",
        "go.mod",
        "pom.xml",
    ];
    const LAST: [&str; 8] = [
        ".lock",
        "-lock.json",
        "-lock.yaml",
        ".sum",
        ".min.js",
        ".map",
        ".svg",
        ".png",
    ];
    let name = entry.file_name().to_str()?;
    let interest = match name {
        _ if FIRST.iter().any(|first| name.starts_with(first)) => -1,
        _ if LAST.iter().any(|last| name.ends_with(last)) || name.starts_with("LICENSE") => 1000,
        _ if name.starts_with('.') => 4,
        _ => 0,
    };
    Some(entry.depth() as i64 * 2 + interest)
}

impl Selection {
    pub fn add_file(&mut self, path: PathBuf, lines: Option<RangeInclusive<usize>>) {
        if !self.wanted.contains(&(path.clone(), lines.clone())) {
            self.wanted.push((path, lines));
        }
    }

    pub fn add_folder(
        &mut self,
        project: &Project,
        folder: &Path,
        depth: Option<usize>,
        most: usize,
    ) {
        let (files, total) = project.best_files(folder, depth, most, reading_order);
        let name = format!("{}/", project.name_of(folder));
        self.add_best(
            files,
            total,
            &format!("under {}", if name == "/" { "the project" } else { &name }),
        );
        self.left_out
            .extend(depth.map(|depth| format!("anything deeper than {}", count(depth, "level"))));
    }

    /// Adds the files that hold most of the question's words.
    pub fn add_matching(&mut self, project: &Project, question: &str, most: usize) {
        const COMMON: &str = "the and for are how does what where which why when this that with from into about \
            there used use code project file files explain find show all any can work works";
        let words = question
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .map(str::to_lowercase);
        let mut words: Vec<_> = words
            .filter(|word| word.len() > 2 && !COMMON.split(' ').any(|common| common == word))
            .take(64)
            .collect();
        words.sort_unstable();
        words.dedup();
        let Ok(scanner) = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(&words)
        else {
            return;
        };
        let (files, total) = project.best_files(&project.root, None, most, |entry| {
            entry.metadata().ok().filter(|metadata| {
                metadata.len() <= LARGEST_SEARCHED && reading_order(entry) < Some(1000)
            })?;
            let mut hits = vec![0_u32; words.len()];
            scanner
                .find_iter(&read_text(entry.path()).ok()?)
                .for_each(|found| hits[found.pattern()] += 1);
            let in_name = scanner.find_iter(&project.name_of(entry.path())).count() as i64;
            let score = hits
                .iter()
                .filter_map(|hits| hits.checked_ilog2())
                .map(|more| 8 + i64::from(more.min(4)))
                .sum::<i64>()
                + 12 * in_name;
            (score > 0).then_some(-score)
        });
        if files.is_empty() {
            return self.add_folder(project, &project.root, None, most);
        }
        self.add_best(files, total, "with the question's words");
    }

    fn add_best(&mut self, files: Vec<PathBuf>, total: usize, which: &str) {
        if total > files.len() {
            self.left_out.push(format!(
                "{} {which}",
                count(total - files.len(), "more file")
            ));
        }
        files.into_iter().for_each(|file| self.add_file(file, None));
    }

    pub fn gather(
        self,
        project: &Project,
        secrets: &Secrets,
        mut room: usize,
    ) -> Result<Gathered, Failure> {
        let share = self.fair_share(room);
        let mut gathered = Gathered::default();
        let (mut unfitted, mut unreadable) = (Vec::new(), Vec::new());
        for (path, lines) in self.wanted {
            let name = project.name_of(&path);
            let overhead = json!({ "path": name, "text": "" }).to_string().len() + 1;
            if room < overhead + LONGEST_LINE / 10 {
                unfitted.push(name);
                continue;
            }
            let Ok(text) = read_text(&path) else {
                unreadable.push(name);
                continue;
            };
            // Masked whole, since a range could start inside a key.
            let text = secrets.mask_verbatim(&text);
            let (total, allowance) = (
                text.lines().count(),
                if lines.is_some() {
                    room
                } else {
                    room.min(share)
                },
            );
            let wanted = lines.unwrap_or(1..=usize::MAX);
            if wanted.is_empty() || *wanted.start() == 0 || *wanted.start() > total.max(1) {
                return Err(project.refuse(&name, FileFault::OutOfRange(total)));
            }
            let (mut numbered, mut used, mut last) = (String::new(), overhead, wanted.start() - 1);
            let mut shortened = 0;
            for (number, line) in (1..)
                .zip(text.lines())
                .filter(|(number, _)| wanted.contains(number))
            {
                let start = numbered.len();
                let _ = writeln!(numbered, "{number}|{}", clip(line, LONGEST_LINE));
                let size = json!(numbered[start..]).to_string().len() - 2;
                if used + size > allowance {
                    numbered.truncate(start);
                    gathered.left_out.push(format!("{name} from line {number}"));
                    break;
                }
                (used, last) = (used + size, number);
                shortened += usize::from(line.len() > LONGEST_LINE);
            }
            if shortened > 0 {
                gathered.left_out.push(format!(
                    "the end of {} in {name}",
                    count(shortened, "long line")
                ));
            }
            room -= used;
            gathered
                .files
                .push(json!({ "path": name, "text": numbered }));
            gathered.sent.push((name, *wanted.start()..=last));
        }
        for (names, why) in [
            (unfitted, "over the budget"),
            (unreadable, "not UTF-8 text, or over 4 MiB"),
        ] {
            let summary = format!(
                "{} {why} ({})",
                count(names.len(), "file"),
                clip(&names.join(", "), 300)
            );
            gathered
                .left_out
                .extend((!names.is_empty()).then_some(summary));
        }
        gathered.left_out.extend(self.left_out);
        Ok(gathered)
    }

    /// The most that one file gets, so that small files go whole and large ones share the rest.
    fn fair_share(&self, mut room: usize) -> usize {
        let size = |path: &PathBuf| {
            path.metadata()
                .map_or(0, |metadata| metadata.len() as usize * 5 / 4 + 100)
        };
        let mut sizes: Vec<_> = self.wanted.iter().map(|(path, _)| size(path)).collect();
        sizes.sort_unstable();
        for (index, size) in sizes.iter().enumerate() {
            let share = room / (sizes.len() - index);
            if *size > share {
                return share.max(SMALLEST_SHARE);
            }
            room -= size;
        }
        usize::MAX
    }
}
