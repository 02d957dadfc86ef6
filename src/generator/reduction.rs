//! Smaller versions of a generated program. They are made from its text, and need not be well formed.

use std::fmt;

use itertools::Itertools;

use crate::data::without_parts;

/// A program with one statement on each line. A block has one too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Statements(Vec<String>);

/// The strings, numbers, words and signs of a line, with the spaces between them.
pub(super) fn tokens(line: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), line);
    while let Some(first) = rest.chars().next() {
        let (after, is_word) =
            (&rest[first.len_utf8()..], |c: char| c.is_alphanumeric() || c == '_');
        let word = after.len() - after.trim_start_matches(is_word).len();

        let more = match first {
            '"' => rest_of_string(after),
            '-' if after.starts_with(|c: char| c.is_ascii_digit()) => word,
            '@' if after.starts_with("next") => word,
            '<' | '>' | '=' | '!' if after.starts_with(['=', '-']) => 1,
            '.' if after.starts_with('.') => 1,
            _ if is_word(first) || first == '#' => word,
            _ => 0,
        };
        let (token, later) = rest.split_at(first.len_utf8() + more);
        tokens.push(token);
        rest = later;
    }
    tokens
}

/// The length of a string after its opening quote.
fn rest_of_string(text: &str) -> usize {
    let mut is_escaped = false;
    let end = text.find(|c| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    });
    end.map_or(text.len(), |at| at + 1)
}

/// The parts between each `separator` that stands in no brackets, without the spaces around them.
fn split(tokens: &[&str], separator: &str) -> Vec<String> {
    let (mut parts, mut depth, mut aggregates) = (vec![String::new()], 0_usize, 0);
    for (at, &token) in tokens.iter().enumerate() {
        // The signs of a comparison have spaces around them, and those of an aggregate do not.
        match token {
            "(" | "{" => depth += 1,
            ")" | "}" => depth = depth.saturating_sub(1),
            "<" if at > 0 && tokens[at - 1] != " " => aggregates += 1,
            ">" if aggregates > 0 => aggregates -= 1,
            _ => {}
        }
        match parts.last_mut().filter(|_| token != separator || depth + aggregates > 0) {
            Some(part) => *part += token,
            None => parts.push(String::new()),
        }
    }
    parts.iter().map(|part| part.trim().to_owned()).filter(|part| !part.is_empty()).collect()
}

impl Statements {
    /// Without the properties and the outputs, which mean nothing to a runtime.
    pub(super) fn of(text: &str) -> Self {
        let mut lines = Vec::new();
        for line in text.replace("} #node", "}\n#node").lines() {
            let statements = |text: &str| split(&tokens(text), ".").into_iter().map(|it| it + ".");
            match line
                .trim_end()
                .strip_suffix('}')
                .and_then(|line| line.split_once(" { "))
                .filter(|_| line.starts_with("#node"))
            {
                Some((nodes, block)) => {
                    lines.push(format!("{nodes}."));
                    lines.extend(statements(block).map(|it| format!("{nodes} {{ {it} }}")));
                }
                None => lines.extend(statements(line)),
            }
        }
        let is_needed = |line: &String| {
            !["#never", "#sometimes", "#whenever", "#output"].iter().any(|it| line.starts_with(it))
        };
        Self(lines.into_iter().filter(is_needed).unique().collect())
    }

    /// Programs that are smaller, the boldest first.
    pub(crate) fn reductions(&self) -> impl Iterator<Item = Self> {
        let lines = &self.0;
        let words = lines.iter().flat_map(|line| tokens(line)).unique().collect_vec();
        let names = words
            .iter()
            .copied()
            .filter(|word| word.starts_with(char::is_alphabetic))
            .collect_vec();
        let without_name = names
            .clone()
            .into_iter()
            .rev()
            .map(|name| self.edited(|words| (!words.contains(&name)).then(|| words.concat())));
        let simpler = (0..lines.len()).flat_map(move |at| {
            simplifications(&lines[at])
                .into_iter()
                .map(move |line| Self([&lines[..at], &[line], &lines[at + 1..]].concat()))
        });
        let heads =
            lines.iter().filter_map(|line| line.split_once(" <- ")).flat_map(|(head, body)| {
                let read =
                    tokens(body).into_iter().tuple_windows().filter(|(_, next)| *next == "(");
                read.map(move |(name, _)| (tokens(head)[0], name))
            });
        // The one is derived from the other, and is replaced by it, or by what that is derived from.
        let heads = heads.unique().collect_vec();
        let skipping = heads
            .iter()
            .cartesian_product(&heads)
            .filter(|(one, other)| one.1 == other.0)
            .map(|(one, other)| (one.0, other.1))
            .collect_vec();
        let merged = heads.into_iter().chain(skipping).filter(|(head, read)| head != read).map(
            |(head, read)| {
                self.edited(|words| {
                    (words[0] != head).then(|| {
                        words.iter().map(|word| if *word == head { read } else { word }).collect()
                    })
                })
            },
        );
        let narrower = names.into_iter().flat_map(move |name| {
            (0..)
                .map(move |column| self.edited(|words| Some(without_column(words, name, column))))
                .take_while(move |it| it != self)
        });
        let numbers =
            words.into_iter().filter_map(|word| word.parse::<i64>().ok()).flat_map(move |number| {
                let smaller = [0, 1, number / 2, number - number / 8, number - number.signum()]
                    .into_iter()
                    .unique();
                smaller.map(move |other| {
                    self.edited(|words| {
                        Some(
                            words
                                .iter()
                                .map(|word| {
                                    if word.parse() == Ok(number) {
                                        other.to_string()
                                    } else {
                                        (*word).to_owned()
                                    }
                                })
                                .collect(),
                        )
                    })
                })
            });
        let size = self.size();
        itertools::chain!(
            without_name,
            without_parts(lines).map(Self),
            simpler,
            merged,
            narrower,
            numbers
        )
        .filter(move |it| it.size() < size)
    }

    /// Each line as `edit` makes it from its tokens, if it keeps it.
    fn edited(&self, edit: impl Fn(&[&str]) -> Option<String>) -> Self {
        Self(self.0.iter().filter_map(|line| edit(&tokens(line))).unique().collect())
    }

    /// Less is simpler.
    fn size(&self) -> (usize, u64) {
        let words = self.0.iter().flat_map(|line| tokens(line)).collect_vec();
        (
            words.len(),
            words.iter().filter_map(|word| word.parse().ok()).map(i64::unsigned_abs).sum(),
        )
    }
}

/// The line without its block, its step, a literal, its `@next` or its addressee.
fn simplifications(line: &str) -> Vec<String> {
    if let Some((_, inner)) = line.strip_suffix(" }").and_then(|line| line.split_once(" { ")) {
        return vec![inner.to_owned()];
    }
    let Some((head, body)) = line.strip_suffix('.').and_then(|line| line.split_once(" <- ")) else {
        return Vec::from_iter(line.rsplit_once(")@").map(|(fact, _)| format!("{fact}).")));
    };
    let literals = split(&tokens(body), ",");
    let shorter = without_parts(&literals).map(|rest| format!("{head} <- {}.", rest.join(", ")));
    let plain = head.rsplit_once(')').map(|(atom, _)| format!("{atom}) <- {body}."));
    let arguments = head
        .split_once('(')
        .and_then(|(name, rest)| Some((name, rest.rsplit_once(')')?)))
        .into_iter()
        .flat_map(|(name, (inner, suffix))| {
            let args = split(&tokens(inner), ",");
            let simple = (0..args.len()).map(move |at| {
                [&args[..at], &["0".to_owned()], &args[at + 1..]].concat().join(", ")
            });
            simple.map(move |args| format!("{name}({args}){suffix} <- {body}."))
        });
    shorter.chain(plain).chain(arguments).collect()
}

/// The line in which each atom of the relation `name` lacks this column.
fn without_column(words: &[&str], name: &str, column: usize) -> String {
    let Some(start) = words.windows(2).position(|pair| pair == [name, "("]) else {
        return words.concat();
    };
    let (before, rest) = words.split_at(start + 2);
    let mut depth = 1;
    let closes = |word: &&str| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        depth == 0
    };
    let (inner, after) = rest.split_at(rest.iter().position(closes).unwrap_or(rest.len()));
    let kept = split(inner, ",")
        .into_iter()
        .enumerate()
        .filter(|(at, _)| *at != column)
        .map(|(_, arg)| arg)
        .join(", ");
    before.concat() + &kept + &without_column(after, name, column)
}

impl fmt::Display for Statements {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}
