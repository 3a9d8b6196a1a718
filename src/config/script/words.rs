//! The variables in one word.

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, Parameter, ParameterExpr as Expr, ParameterTransformOp, SpecialParameter, WordPiece,
    WordPieceWithSource,
};

use super::{POSITIONAL, Script, Use};

impl Script {
    /// Notes each variable's use, and returns those whose values become part of the word.
    /// `bare` is the use of one outside quotes, which an assignment, say, doesn't split.
    pub(super) fn word(&mut self, text: &str, bare: Use, depth: usize) -> Vec<String> {
        if !text.contains(['$', '`']) {
            return Vec::new();
        }
        let pieces = word::parse(text, &ParserOptions::default()).unwrap_or_else(|_| {
            self.doubt.add(Use::UNQUOTED);
            Vec::new()
        });
        self.pieces(&pieces, bare, depth)
    }

    /// Like `word`, for text that is expanded as if in double quotes.
    pub(super) fn quoted_text(&mut self, text: &str, depth: usize) -> Vec<String> {
        let pieces = self.parse_quoted(text);
        self.pieces(&pieces, Use::QUOTED, depth)
    }

    /// In arithmetic a bare name is a variable too.
    pub(super) fn arithmetic(&mut self, text: &str, depth: usize) {
        let pieces = self.parse_quoted(text);
        let literal = pieces.iter().filter_map(|piece| match &piece.piece {
            WordPiece::Text(text) => {
                Some(text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
            }
            _ => None,
        });
        let mut names: Vec<String> = literal.flatten().map(String::from).collect();
        names.extend(self.pieces(&pieces, Use::QUOTED, depth));
        self.mark(&names, Use::ARITHMETIC);
    }

    /// A shell runs the substitutions that come before one that is left open.
    fn parse_quoted(&mut self, text: &str) -> Vec<WordPieceWithSource> {
        word::parse_heredoc(text, &ParserOptions::default()).unwrap_or_else(|_| {
            self.doubt.add(Use::ANYTHING);
            Vec::new()
        })
    }

    fn pieces(&mut self, pieces: &[WordPieceWithSource], how: Use, depth: usize) -> Vec<String> {
        pieces
            .iter()
            .flat_map(|piece| self.piece(&piece.piece, how, depth))
            .collect()
    }

    fn piece(&mut self, piece: &WordPiece, how: Use, depth: usize) -> Vec<String> {
        let names = match piece {
            WordPiece::DoubleQuotedSequence(pieces)
            | WordPiece::GettextDoubleQuotedSequence(pieces) => {
                return self.pieces(pieces, Use::QUOTED, depth);
            }
            WordPiece::ParameterExpansion(expansion) => {
                return self.expansion(expansion, how, depth);
            }
            WordPiece::CommandSubstitution(text)
            | WordPiece::BackquotedCommandSubstitution(text) => {
                self.in_subshell(|this| this.walk_text(text, depth + 1))
            }
            WordPiece::ArithmeticExpression(expression) => {
                self.arithmetic(&expression.value, depth);
                Vec::new()
            }
            _ => Vec::new(),
        };
        self.mark(&names, how);
        names
    }

    fn expansion(&mut self, expansion: &Expr, how: Use, depth: usize) -> Vec<String> {
        let (parameter, indirect, inserted, pattern) = match expansion {
            Expr::Parameter {
                parameter,
                indirect,
            }
            | Expr::ParameterLength {
                parameter,
                indirect,
            }
            | Expr::Substring {
                parameter,
                indirect,
                ..
            }
            | Expr::Transform {
                parameter,
                indirect,
                ..
            } => (parameter, indirect, None, None),
            Expr::UseDefaultValues {
                parameter,
                indirect,
                default_value: word,
                ..
            }
            | Expr::AssignDefaultValues {
                parameter,
                indirect,
                default_value: word,
                ..
            }
            | Expr::UseAlternativeValue {
                parameter,
                indirect,
                alternative_value: word,
                ..
            } => (parameter, indirect, word.as_ref(), None),
            Expr::IndicateErrorIfNullOrUnset {
                parameter,
                indirect,
                error_message: pattern,
                ..
            }
            | Expr::RemoveSmallestSuffixPattern {
                parameter,
                indirect,
                pattern,
            }
            | Expr::RemoveLargestSuffixPattern {
                parameter,
                indirect,
                pattern,
            }
            | Expr::RemoveSmallestPrefixPattern {
                parameter,
                indirect,
                pattern,
            }
            | Expr::RemoveLargestPrefixPattern {
                parameter,
                indirect,
                pattern,
            }
            | Expr::UppercaseFirstChar {
                parameter,
                indirect,
                pattern,
            }
            | Expr::UppercasePattern {
                parameter,
                indirect,
                pattern,
            }
            | Expr::LowercaseFirstChar {
                parameter,
                indirect,
                pattern,
            }
            | Expr::LowercasePattern {
                parameter,
                indirect,
                pattern,
            } => (parameter, indirect, None, pattern.as_ref()),
            Expr::ReplaceSubstring {
                parameter,
                indirect,
                pattern,
                replacement,
                ..
            } => (parameter, indirect, replacement.as_ref(), Some(pattern)),
            Expr::VariableNames { .. } | Expr::MemberKeys { .. } => return Vec::new(),
        };
        let mut names: Vec<String> = self.parameter(parameter, depth).into_iter().collect();
        let as_prompt = matches!(
            expansion,
            Expr::Transform {
                op: ParameterTransformOp::PromptExpand,
                ..
            }
        );
        self.mark(
            &names,
            if *indirect || as_prompt {
                Use::CODE
            } else {
                Use::QUOTED
            },
        );
        if let Some(pattern) = pattern {
            self.word(pattern, Use::QUOTED, depth);
        }
        let inserted = match inserted {
            Some(word) if how.unquoted => self.word(word, how, depth),
            Some(word) => self.quoted_text(word, depth),
            None => Vec::new(),
        };
        match expansion {
            // These yield something other than the value.
            Expr::ParameterLength { .. } | Expr::UseAlternativeValue { .. } => names.clear(),
            Expr::AssignDefaultValues { .. } => {
                names.iter().for_each(|name| self.copy(&inserted, name))
            }
            Expr::Substring { offset, length, .. } => length
                .iter()
                .chain([offset])
                .for_each(|part| self.arithmetic(&part.value, depth)),
            _ => {}
        }
        self.mark(&names, how);
        [names, inserted].concat()
    }

    fn parameter(&mut self, parameter: &Parameter, depth: usize) -> Option<String> {
        match parameter {
            Parameter::Named(name) | Parameter::NamedWithAllIndices { name, .. } => {
                Some(name.clone())
            }
            Parameter::NamedWithIndex { name, index } => {
                self.arithmetic(index, depth);
                Some(name.clone())
            }
            Parameter::Positional(_)
            | Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => {
                Some(POSITIONAL.into())
            }
            Parameter::Special(_) => None,
        }
    }
}
