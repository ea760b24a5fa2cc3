//! A message that is a list of tasks.

use super::tokens::trim;

/// The most cards that one press makes.
pub(crate) const LONGEST_LIST: usize = 50;

/// Each item's text, with the lines under it, and then whatever came before the list. Empty if it is no list.
pub(crate) fn items(text: &str) -> Vec<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let Some(first) = text.lines().position(|line| item_in(line).is_some()) else {
        return Vec::new();
    };
    let lines: Vec<_> = text.lines().collect();
    let (before, depth) = (trim(&lines[..first].join("\n")).to_owned(), indent(lines[first]));
    let mut items: Vec<String> = Vec::new();
    for line in &lines[first..] {
        match (item_in(line).filter(|_| indent(line) <= depth), items.last_mut()) {
            (Some(item), _) => items.push(item.to_owned()),
            (None, Some(last)) => last.extend(["\n", line]),
            (None, None) => {}
        }
    }
    if items.len() < 2 {
        return Vec::new();
    }
    items
        .iter()
        .map(|item| trim(&format!("{}\n\n{before}", trim(item))).to_owned())
        .collect()
}

/// What follows a bullet, a number or a box to tick.
fn item_in(line: &str) -> Option<&str> {
    let line = trim(line);
    let unnumbered = line.trim_start_matches(|it: char| it.is_numeric());
    let rest = match unnumbered.len() < line.len() {
        true => unnumbered.strip_prefix(['.', ')'])?,
        false => line.strip_prefix(['-', '*', '+', '•', '◦', '–', '—'])?,
    };
    let item = trim(rest.strip_prefix(char::is_whitespace)?);
    Some(item.strip_prefix("[ ]").map_or(item, trim)).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_as_people_write_it_and_loses_nothing() {
        assert_eq!(items("- One\r\n• Two\n\n* [ ] Three"), ["One", "Two", "Three"]);
        assert_eq!(
            items("For the shop:\n1. Coupons\n   - per cent\n2) Sitemap"),
            ["Coupons\n   - per cent\n\nFor the shop:", "Sitemap\n\nFor the shop:"]
        );
        for prose in ["Fix it\n- only this", "--run\n-1 is wrong\n1.5 too", ""] {
            assert_eq!(items(prose), [""; 0], "{prose}");
        }
    }
}
