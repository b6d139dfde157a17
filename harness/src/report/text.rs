//! Makes text from nodes and users safe to show.

const LONGEST_LINE: usize = 600;
const MOST_LINES: usize = 40;

/// One line of bounded length, in which nothing moves the cursor or reorders what follows.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    let mut characters = text.chars();
    for character in characters.by_ref().take(LONGEST_LINE) {
        match character {
            '\t' => line.push(' '),
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\u{fffe}'..='\u{ffff}' => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line.extend(characters.next().map(|_| '…'));
    line
}

/// A message that may quote a node's log. The bar in front of each further line keeps a CI
/// system from taking it for a command.
pub fn message(text: &str) -> String {
    let mut lines = text.lines();
    let mut kept = Vec::from_iter(lines.by_ref().take(MOST_LINES).map(one_line));
    kept.extend(lines.next().map(|_| "…".into()));
    kept.join("\n    | ")
}

/// "1 trial", "2 trials".
pub fn counted(count: u64, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        (_, None) => format!("{count} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(one_line("é\x1b[2J\r\u{202e}"), r"é\u{1b}[2J\r\u{202e}");
        assert_eq!(message("died:\r\n::error::x"), "died:\n    | ::error::x");
    }
}
