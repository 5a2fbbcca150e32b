//! Splits a formula into tokens, and refuses what no formula has, before any parser sees it.

use std::ops::Range;

use super::error::SpanError;

const MAX_OPERATIONS: usize = 1024;

/// Of brackets. naga gives up not far beyond, and does not say where.
const MAX_DEPTH: usize = 64;

/// Longer ones first.
const OPERATORS: [&str; 14] = [
    "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "<", ">", "!",
];
const POWER: &str = "expected an operator; for a power, write pow(x, y)";
const PUNCTUATION: &str = "(),.;:=";

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    Name,
    Number(f64),
    Operator,
    Punctuation,
}

#[derive(Clone)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// Empty for the one that marks the end.
    pub text: &'a str,
    pub place: Range<usize>,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        matches!(self.kind, TokenKind::Name | TokenKind::Number(_))
    }

    pub fn error(&self, problem: impl Into<String>) -> SpanError {
        SpanError::new(self.place.clone(), problem)
    }
}

pub fn split(text: &str) -> Result<Vec<Token<'_>>, SpanError> {
    let (mut tokens, mut end) = (Vec::new(), 0);
    loop {
        let start = skip_space(text, end)?;
        let Some(first) = text[start..].chars().next() else {
            tokens.push(Token {
                kind: TokenKind::Punctuation,
                text: "",
                place: end..end,
            });
            return check_limits(&tokens).map(|()| tokens);
        };
        let (length, kind) = next(&text[start..], first);
        end = start + length;
        let kind = kind.map_err(|problem| SpanError::new(start..end, problem))?;
        tokens.push(Token {
            kind,
            text: &text[start..end],
            place: start..end,
        });
    }
}

/// The length and the kind of the token that `text` starts with.
fn next(text: &str, first: char) -> (usize, Result<TokenKind, &'static str>) {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let length = |mut is_part: Box<dyn FnMut(char) -> bool>| {
        text.find(|character| !is_part(character))
            .unwrap_or(text.len())
    };
    if text
        .strip_prefix('.')
        .unwrap_or(text)
        .starts_with(|digit: char| digit.is_ascii_digit())
    {
        let mut last = first;
        let length = length(Box::new(move |character| {
            let follows_e = matches!(std::mem::replace(&mut last, character), 'e' | 'E');
            is_in_word(character) || character == '.' || follows_e && "+-".contains(character)
        }));
        let digits = &text[..length];
        let number = digits.strip_suffix('f').unwrap_or(digits).parse().ok();
        let number = number.filter(|&number: &f64| (number as f32).is_finite());
        (
            length,
            number
                .map(TokenKind::Number)
                .ok_or("expected a number that fits an f32, such as 2, 0.5 or 1e-3"),
        )
    } else if is_in_word(first) {
        (length(Box::new(is_in_word)), Ok(TokenKind::Name))
    } else if text.starts_with("**") {
        (2, Err(POWER))
    } else if let Some(operator) = OPERATORS
        .iter()
        .find(|operator| text.starts_with(**operator))
    {
        (operator.len(), Ok(TokenKind::Operator))
    } else {
        let kind = match first {
            _ if PUNCTUATION.contains(first) => Ok(TokenKind::Punctuation),
            '^' => Err(POWER),
            '?' => Err("expected an operator; for a choice, write select(no, yes, condition)"),
            '{' | '}' => Err(
                "expected `let` lines and then a vec2f; a formula has no blocks, so from a shader take only the lines within mainImage",
            ),
            _ => Err("expected a name, a number, or one of + - * / % < > == != && || ! ( ) , ."),
        };
        (first.len_utf8(), kind)
    }
}

/// Comments too, which nest.
fn skip_space(text: &str, mut at: usize) -> Result<usize, SpanError> {
    let mut open = Vec::new();
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        at += if rest.starts_with("/*") {
            open.push(at);
            2
        } else if rest.starts_with("*/") && open.pop().is_some() {
            2
        } else if rest.starts_with("//") && open.is_empty() {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else if first.is_whitespace() || first == '\u{feff}' || !open.is_empty() {
            first.len_utf8()
        } else {
            break;
        };
    }
    match open.first() {
        Some(&start) => Err(SpanError::new(
            start..start + 2,
            "expected */ to end this comment",
        )),
        None => Ok(at),
    }
}

fn check_limits(tokens: &[Token]) -> Result<(), SpanError> {
    let (mut operations, mut open) = (0, Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let before = |count: usize| index.checked_sub(count).map(|index| &tokens[index]);
        let is_operation = match token.text {
            "(" => {
                before(1).is_some_and(|name| name.kind == TokenKind::Name && name.text != "return")
            }
            // A swizzle is free, but a chain of them nests like any other.
            "." => before(2).is_some_and(|dot| dot.text == "."),
            _ => token.kind == TokenKind::Operator,
        };
        operations += usize::from(is_operation);
        match (token.text, open.last()) {
            _ if operations > MAX_OPERATIONS => {
                return Err(token.error(format!(
                    "a formula can have at most {MAX_OPERATIONS} operations"
                )));
            }
            ("(", _) if open.len() == MAX_DEPTH => {
                return Err(token.error(format!("brackets can nest at most {MAX_DEPTH} deep")));
            }
            ("(", _) => open.push(token),
            (")", Some(_)) => drop(open.pop()),
            (")", None) => return Err(token.error("expected a ( before it")),
            (";" | "", Some(bracket)) => return Err(bracket.error("expected a ) to close it")),
            _ => {}
        }
    }
    Ok(())
}
