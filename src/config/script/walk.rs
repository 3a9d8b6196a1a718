//! Walks the syntax tree. Each function returns the variables whose values its part may print.

use brush_parser::ast::{
    self, AssignmentName, AssignmentValue, BinaryPredicate, CommandPrefixOrSuffixItem as Item,
    CompoundCommand, ExtendedTestExpr, IoFileRedirectTarget, IoRedirect, UnaryPredicate,
};
use brush_parser::{Parser, ParserOptions};

use super::options::Word;
use super::{POSITIONAL, Script, Use, programs};

/// The parser recurses, and backtracks on nested brackets. Past these, it isn't asked.
const DEEPEST_BRACKETS: usize = 8;
const MOST_BLOCKS: usize = 100;
const DEEPEST_SCRIPTS: usize = 12;

type Printed = Vec<String>;

fn is_too_intricate(text: &str) -> bool {
    // A colour code's bracket never closes.
    let text = [r"\033[", r"\e[", r"\x1b["]
        .iter()
        .fold(text.to_owned(), |text, code| text.replace(code, ""));
    let words = || text.split([' ', '\t', '\n', ';']);
    let brackets = deepest(text.chars(), &['(', '{', '['], &[')', '}', ']']);
    let blocks = words().filter(|word| {
        matches!(
            *word,
            "if" | "for" | "while" | "until" | "case" | "!" | "coproc"
        )
    });
    brackets.max(deepest(words(), &["case"], &["esac"])) > DEEPEST_BRACKETS
        || blocks.count() > MOST_BLOCKS
}

const BASH_BUILTINS: [&str; 8] = [
    "source",
    "pushd",
    "popd",
    "declare",
    "shopt",
    "mapfile",
    "readarray",
    "let",
];

fn deepest<T: PartialEq>(tokens: impl Iterator<Item = T>, opening: &[T], closing: &[T]) -> usize {
    let depths = tokens.scan(0, |depth, token| {
        *depth = usize::saturating_sub(
            *depth + usize::from(opening.contains(&token)),
            closing.contains(&token).into(),
        );
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

impl Script {
    pub(super) fn walk_text(&mut self, text: &str, depth: usize) -> Printed {
        if depth > DEEPEST_SCRIPTS || is_too_intricate(text) {
            self.doubt.add(Use::ANYTHING);
            return Printed::new();
        }
        match Parser::new(text.as_bytes(), &ParserOptions::default()).parse_program() {
            Ok(program) => program
                .complete_commands
                .iter()
                .flat_map(|list| self.list(list, depth))
                .collect(),
            Err(_) => {
                self.guess(text, depth);
                Printed::new()
            }
        }
    }

    /// A shell runs the lines before a syntax error, and takes some text that the parser doesn't.
    fn guess(&mut self, text: &str, depth: usize) {
        self.doubt.add(Use {
            unquoted: true,
            arithmetic: text.contains("(("),
            code: false,
        });
        for command in text.split([';', '&', '|', '(', ')', '`', '\n']) {
            let words = || {
                command
                    .split_whitespace()
                    .filter(|word| !matches!(*word, "then" | "do" | "else" | "{"))
            };
            self.doubt.code |=
                words().any(|word| programs::runs_code(&Word::new(word, Vec::new()).program()));
            if let Some(program) = words().find(|word| !word.contains('=')) {
                let names = self.word(program, Use::UNQUOTED, depth);
                self.mark(&names, Use::CODE);
            }
        }
    }

    fn list(&mut self, list: &ast::CompoundList, depth: usize) -> Printed {
        let mut printed = Printed::new();
        for ast::CompoundListItem(chain, _) in &list.0 {
            printed.extend(self.pipeline(&chain.first, depth));
            // What comes after the chain runs wherever the chain stopped.
            let mut stops = self.routes.clone();
            for next in &chain.additional {
                printed.extend(match next {
                    ast::AndOr::And(next) => self.pipeline(next, depth),
                    ast::AndOr::Or(next) => self.perhaps(|this| this.pipeline(next, depth)),
                });
                stops.extend(self.routes.clone());
            }
            self.add_routes(stops);
        }
        printed
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, depth: usize) -> Printed {
        let mut stages = Vec::new();
        let mut piped = self.stdin.clone();
        for command in &pipeline.seq {
            let mut walk = |this: &mut Self| {
                this.reading(piped.clone(), |this| {
                    this.command(command, piped.clone(), &mut stages, depth)
                })
            };
            piped = if pipeline.seq.len() == 1 {
                walk(self)
            } else {
                self.in_subshell(walk)
            };
        }
        self.pipelines.push(stages);
        piped
    }

    fn command(
        &mut self,
        command: &ast::Command,
        mut input: Printed,
        stages: &mut Vec<Vec<String>>,
        depth: usize,
    ) -> Printed {
        let redirects = match command {
            ast::Command::Simple(simple) => return self.simple(simple, input, stages, depth),
            ast::Command::Compound(_, redirects) => redirects,
            ast::Command::Function(function) => &function.body.1,
        };
        input.extend(
            redirects
                .iter()
                .flat_map(|list| &list.0)
                .flat_map(|redirect| self.redirect(redirect, depth)),
        );
        stages.push(Vec::new());
        let printed = self.reading(input.clone(), |this| match command {
            ast::Command::Compound(compound @ CompoundCommand::BraceGroup(_), _) => {
                this.compound(compound, depth)
            }
            ast::Command::Compound(compound @ CompoundCommand::Subshell(_), _) => {
                this.in_subshell(|this| this.compound(compound, depth))
            }
            ast::Command::Compound(compound, _) => {
                this.perhaps(|this| this.compound(compound, depth))
            }
            ast::Command::Function(function) => {
                let name = &function.fname.value;
                this.functions.push(name.clone());
                this.stdin.push(programs::STANDARD_INPUT.into());
                let printed = this.perhaps(|this| this.compound(&function.body.0, depth));
                this.copy(&printed, &programs::output_of(name));
                Printed::new()
            }
            ast::Command::Simple(_) => Printed::new(),
        });
        self.feed_readers(redirects.iter().flat_map(|list| &list.0), &printed, depth);
        printed
    }

    /// `> >(program)` gives that program whatever the command prints.
    fn feed_readers<'a>(
        &mut self,
        redirects: impl Iterator<Item = &'a IoRedirect>,
        printed: &Printed,
        depth: usize,
    ) {
        for redirect in redirects {
            if let IoRedirect::File(
                _,
                _,
                IoFileRedirectTarget::ProcessSubstitution(
                    ast::ProcessSubstitutionKind::Write,
                    reader,
                ),
            ) = redirect
            {
                self.reading(printed.clone(), |this| this.list(&reader.list, depth));
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, depth: usize) -> Printed {
        let lists: Vec<&ast::CompoundList> = match compound {
            CompoundCommand::Arithmetic(command) => {
                self.note_bash_syntax(Some("(( ))"), depth);
                self.arithmetic(&command.expr.value, depth);
                Vec::new()
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                self.note_bash_syntax(Some("(( ))"), depth);
                for part in [&clause.initializer, &clause.condition, &clause.updater]
                    .into_iter()
                    .flatten()
                {
                    self.arithmetic(&part.value, depth);
                }
                vec![&clause.body.list]
            }
            CompoundCommand::ExtendedTest(test) => {
                self.note_bash_syntax(Some("[[ ]]"), depth);
                self.test(&test.expr, depth);
                Vec::new()
            }
            CompoundCommand::BraceGroup(group) => vec![&group.list],
            CompoundCommand::Subshell(subshell) => vec![&subshell.list],
            CompoundCommand::ForClause(clause) => {
                let values: Vec<_> = match &clause.values {
                    Some(values) => values
                        .iter()
                        .flat_map(|value| self.word(&value.value, Use::UNQUOTED, depth))
                        .collect(),
                    None => vec![POSITIONAL.into()],
                };
                self.mark(&values, Use::QUOTED);
                self.copy(&values, &clause.variable_name);
                vec![&clause.body.list]
            }
            CompoundCommand::CaseClause(clause) => {
                for word in clause
                    .cases
                    .iter()
                    .flat_map(|case| &case.patterns)
                    .chain([&clause.value])
                {
                    self.word(&word.value, Use::QUOTED, depth);
                }
                clause
                    .cases
                    .iter()
                    .filter_map(|case| case.cmd.as_ref())
                    .collect()
            }
            CompoundCommand::IfClause(clause) => {
                let others = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then]
                    .into_iter()
                    .chain(others)
                    .collect()
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                vec![&clause.0, &clause.1.list]
            }
            CompoundCommand::Coprocess(coprocess) => {
                return self.command(&coprocess.body, Printed::new(), &mut Vec::new(), depth);
            }
        };
        lists
            .into_iter()
            .flat_map(|list| self.list(list, depth))
            .collect()
    }

    fn test(&mut self, test: &ExtendedTestExpr, depth: usize) {
        use BinaryPredicate as Is;
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test(left, depth);
                self.test(right, depth);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.test(inner, depth)
            }
            ExtendedTestExpr::UnaryTest(predicate, word) => {
                let names = self.word(&word.value, Use::QUOTED, depth);
                if matches!(predicate, UnaryPredicate::ShellVariableIsSetAndAssigned) {
                    self.mark(&names, Use::CODE);
                }
            }
            ExtendedTestExpr::BinaryTest(
                Is::ArithmeticEqualTo
                | Is::ArithmeticNotEqualTo
                | Is::ArithmeticLessThan
                | Is::ArithmeticLessThanOrEqualTo
                | Is::ArithmeticGreaterThan
                | Is::ArithmeticGreaterThanOrEqualTo,
                left,
                right,
            ) => [left, right]
                .into_iter()
                .for_each(|side| self.arithmetic(&side.value, depth)),
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                for side in [left, right] {
                    self.word(&side.value, Use::QUOTED, depth);
                }
            }
        }
    }

    /// Returns the variables that it feeds to standard input.
    fn redirect(&mut self, redirect: &IoRedirect, depth: usize) -> Printed {
        let syntax = match redirect {
            IoRedirect::OutputAndError(..) => Some("&>"),
            IoRedirect::HereString(..) => Some("<<<"),
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(..)) => Some("<( )"),
            _ => None,
        };
        self.note_bash_syntax(syntax, depth);
        match redirect {
            IoRedirect::File(
                _,
                _,
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word),
            )
            | IoRedirect::OutputAndError(word, _) => {
                let variables = self.word(&word.value, Use::QUOTED, depth);
                self.note_sites(&[Word::new(&word.value, variables)]);
                Printed::new()
            }
            IoRedirect::File(
                _,
                _,
                IoFileRedirectTarget::ProcessSubstitution(ast::ProcessSubstitutionKind::Write, _),
            ) => Printed::new(),
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, subshell)) => {
                self.list(&subshell.list, depth)
            }
            IoRedirect::HereDocument(_, document) if document.requires_expansion => {
                self.quoted_text(&document.doc.value, depth)
            }
            IoRedirect::HereString(_, word) => self.word(&word.value, Use::QUOTED, depth),
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) | IoRedirect::HereDocument(..) => {
                Printed::new()
            }
        }
    }

    fn assignment(&mut self, assignment: &ast::Assignment, depth: usize) -> Printed {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        if let AssignmentName::ArrayElementName(_, index) = &assignment.name {
            self.arithmetic(index, depth);
        }
        let mut names = Printed::new();
        match &assignment.value {
            AssignmentValue::Scalar(word) => names = self.word(&word.value, Use::QUOTED, depth),
            AssignmentValue::Array(items) => {
                self.note_bash_syntax(Some("name=( )"), depth);
                for (index, word) in items {
                    index
                        .iter()
                        .for_each(|index| self.arithmetic(&index.value, depth));
                    names.extend(self.word(&word.value, Use::UNQUOTED, depth));
                }
            }
        }
        self.copy(&names, name);
        names
    }

    fn simple(
        &mut self,
        simple: &ast::SimpleCommand,
        mut input: Printed,
        stages: &mut Vec<Vec<String>>,
        depth: usize,
    ) -> Printed {
        let name = simple.word_or_name.clone().map(Item::Word);
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        let mut words: Vec<Word> = Vec::new();
        for item in prefix
            .chain(&name)
            .chain(simple.suffix.iter().flat_map(|suffix| &suffix.0))
        {
            match item {
                Item::IoRedirect(redirect) => input.extend(self.redirect(redirect, depth)),
                Item::AssignmentWord(assignment, _) if words.is_empty() => {
                    drop(self.assignment(assignment, depth))
                }
                Item::AssignmentWord(assignment, word) => {
                    let mut variables = self.assignment(assignment, depth);
                    // To `make X=$Y` it is a word like any other.
                    if !programs::DECLARERS.contains(&words[0].text.as_str()) {
                        variables = self.word(&word.value, Use::UNQUOTED, depth);
                    }
                    words.push(Word::new(&word.value, variables));
                }
                Item::Word(word) => words.extend(Word::all_of(
                    &word.value,
                    self.word(&word.value, Use::UNQUOTED, depth),
                )),
                Item::ProcessSubstitution(_, subshell) => {
                    self.note_bash_syntax(Some("<( )"), depth);
                    input.extend(self.list(&subshell.list, depth))
                }
            }
        }
        let is_called = |name: &&str| words.first().is_some_and(|word| word.text == *name);
        self.note_bash_syntax(BASH_BUILTINS.into_iter().find(is_called), depth);
        stages.push(words.iter().map(|word| word.text.clone()).collect());
        let printed = self.run(&words, input, depth);
        let items = simple
            .prefix
            .iter()
            .flat_map(|prefix| &prefix.0)
            .chain(simple.suffix.iter().flat_map(|suffix| &suffix.0));
        let redirects = items.filter_map(|item| match item {
            Item::IoRedirect(redirect) => Some(redirect),
            _ => None,
        });
        self.feed_readers(redirects, &printed, depth);
        printed
    }
}
