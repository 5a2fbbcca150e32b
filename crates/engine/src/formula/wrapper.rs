//! Makes a WGSL module of a formula's tokens, as naga parses only whole modules.
//!
//! Each value becomes an argument, so that naga takes every number for an f32 and works none out.
//! Each `let` gets a name of its own, so that any name can be used, and used again.

use std::collections::HashMap;
use std::ops::Range;

use super::error::SpanError;
use super::names::{FROM_GLSL, FUNCTIONS, Meaning, STATEMENTS, TYPES, VALUES, is_among};
use super::tokens::{Token, TokenKind};

/// Lies on both sides of the number in each name that is made up here.
const MARK: char = '_';

#[derive(Default)]
pub struct Wrapper<'a> {
    /// Its one function has no type.
    pub module: String,
    pub arguments: Vec<Meaning>,
    /// Where the formula has its last expression.
    pub result: Range<usize>,
    /// What each made-up name stands for.
    originals: Vec<&'a str>,
    scope: HashMap<&'a str, String>,
    signature: String,
    body: String,
    /// Where each token starts in `body`, and where it lies in the formula.
    places: Vec<(usize, Range<usize>)>,
}

impl<'a> Wrapper<'a> {
    pub fn new(tokens: &[Token<'a>]) -> Result<Self, SpanError> {
        let mut wrapper = Self::default();
        for (name, meaning) in VALUES {
            let made_up = wrapper.argument(name, meaning);
            wrapper.scope.insert(name, made_up);
        }
        // Each has the token that ends it, and so is never empty.
        let statements = tokens.split_inclusive(|token| token.text == ";");
        let mut statements = statements.filter(|statement| statement.len() > 1);
        let result = loop {
            match statements.next() {
                Some([keyword, rest @ ..]) if keyword.text == "let" => {
                    wrapper.declare(keyword, rest)?
                }
                Some([keyword, rest @ ..]) if keyword.text == "return" => break rest,
                Some(expression) => break expression,
                None => break &tokens[tokens.len() - 1..],
            }
        };
        let [first, .., end] = result else {
            return Err(
                result[0].error("expected a vec2f, the point to read from; each `let` ends with ;")
            );
        };
        wrapper.result = first.place.start..result[result.len() - 2].place.end;
        wrapper.put(first, "return");
        wrapper.translate(&result[..result.len() - 1])?;
        wrapper.put(end, ";");
        if let Some(more) = statements.next() {
            return Err(more[0]
                .error("expected the end: only `let` lines can come before the last expression"));
        }
        wrapper.module = format!("fn formula({}) {{{}}}", wrapper.signature, wrapper.body);
        Ok(wrapper)
    }

    fn declare(&mut self, keyword: &Token, rest: &[Token<'a>]) -> Result<(), SpanError> {
        let [
            name @ Token {
                kind: TokenKind::Name,
                ..
            },
            between @ ..,
            end,
        ] = rest
        else {
            return Err(rest[0].error("expected a name and a value, as in let r = length(p);"));
        };
        let made_up = self.make_up(name.text);
        self.put(keyword, "let");
        self.put(name, &made_up);
        let equals = between.iter().position(|token| token.text == "=");
        let (typed, value) = between.split_at(equals.map_or(0, |at| at + 1));
        for token in typed {
            if token.kind != TokenKind::Punctuation
                && !is_among(token.text, TYPES)
                && !"<>".contains(token.text)
            {
                return Err(
                    token.error("expected =, or a colon and one of f32, vec2f, vec3f and bool")
                );
            }
            self.put(token, token.text);
        }
        self.translate(value)?;
        self.put(end, ";");
        self.scope.insert(name.text, made_up);
        Ok(())
    }

    fn translate(&mut self, expression: &[Token<'a>]) -> Result<(), SpanError> {
        for (index, token) in expression.iter().enumerate() {
            let neighbour = |at: usize| expression.get(at).map_or("", |token| token.text);
            let (name, is_called) = (token.text, neighbour(index + 1) == "(");
            let follows_value = index
                .checked_sub(1)
                .map(|before| &expression[before])
                .is_some_and(|before| before.is_word() || before.text == ")");
            let text = match token.kind {
                TokenKind::Name if is_among(name, TYPES) && neighbour(index + 2) == "=" => {
                    let own = neighbour(index + 1);
                    return Err(
                        token.error(format!("this is GLSL; write let {own} = …; with no type"))
                    );
                }
                TokenKind::Name
                    if name == "atan" && has_two_arguments(&expression[index + 1..]) =>
                {
                    return Err(token.error("this is GLSL; write atan2(y, x)"));
                }
                _ if token.is_word() && follows_value => {
                    return Err(token.error("expected an operator or a ; before it"));
                }
                TokenKind::Number(number) => self.argument(name, Meaning::Number(number)),
                TokenKind::Punctuation if "=:".contains(name) => {
                    return Err(token.error(
                        "expected an operator; a value gets a name by `let`, and keeps it",
                    ));
                }
                TokenKind::Operator | TokenKind::Punctuation => name.into(),
                TokenKind::Name if neighbour(index.wrapping_sub(1)) == "." => {
                    if name.len() > 3 || name.contains(|letter| !"xyzrgb".contains(letter)) {
                        return Err(token.error("expected up to three of x, y and z"));
                    }
                    name.into()
                }
                TokenKind::Name => match self.scope.get(name).filter(|_| !is_called) {
                    Some(made_up) => made_up.clone(),
                    None if is_among(name, TYPES) || is_called && is_among(name, FUNCTIONS) => {
                        name.into()
                    }
                    None => return Err(token.error(unknown(name, is_called))),
                },
            };
            self.put(token, &text);
        }
        Ok(())
    }

    fn make_up(&mut self, original: &'a str) -> String {
        self.originals.push(original);
        format!("{MARK}{}{MARK}", self.originals.len() - 1)
    }

    fn argument(&mut self, original: &'a str, meaning: Meaning) -> String {
        let name = self.make_up(original);
        let kind = match meaning {
            Meaning::Pair(_) => "vec2f",
            Meaning::Truth(_) => "bool",
            _ => "f32",
        };
        self.signature += &format!("{name}: {kind},");
        self.arguments.push(meaning);
        name
    }

    fn put(&mut self, token: &Token, text: &str) {
        self.places.push((self.body.len(), token.place.clone()));
        self.body.extend([text, " "]);
    }

    /// A problem with some bytes of the module, in the formula's own terms.
    pub fn error(&self, bytes: Option<Range<usize>>, problem: &str) -> SpanError {
        let body = self.module.len() - self.body.len() - 1;
        let place = |byte: usize| {
            let byte = byte.checked_sub(body)?;
            let after = self.places.partition_point(|place| place.0 <= byte);
            Some(&self.places[after - 1].1)
        };
        let found = bytes.and_then(|bytes| {
            let last = bytes.end.saturating_sub(1).max(bytes.start);
            Some(place(bytes.start)?.start..place(last)?.end)
        });
        let restore = |part| {
            let original = str::parse(part)
                .ok()
                .and_then(|index: usize| self.originals.get(index));
            original.copied().unwrap_or(part)
        };
        let problem = String::from_iter(problem.split(MARK).map(restore));
        SpanError::new(found.unwrap_or(self.result.clone()), problem)
    }
}

/// Whether `tokens` begin with brackets that have a comma of their own.
fn has_two_arguments(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let mut within = tokens.iter().map_while(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        (depth > 0).then_some((token.text, depth))
    });
    within.any(|found| found == (",", 1))
}

fn unknown(name: &str, is_called: bool) -> String {
    if name == "let" || name == "return" {
        "expected a ; before it".into()
    } else if let Some((_, own)) = FROM_GLSL.iter().find(|(names, _)| is_among(name, names)) {
        format!("this is GLSL; write {own}")
    } else if is_among(name, STATEMENTS) {
        "expected `let` lines and then a vec2f; for a choice, write select(no, yes, condition)"
            .into()
    } else if is_called {
        format!("there is no such function; expected one of f32 vec2f vec3f {FUNCTIONS}")
    } else if is_among(name, FUNCTIONS) {
        "expected a ( after this function".into()
    } else {
        let names = VALUES.map(|value| value.0).join(" ");
        format!("there is no such name; expected one from an earlier `let`, or one of {names}")
    }
}
