//! Names from users' files, as messages show them.

/// Escapes control characters, so that a name from a file cannot drive the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// The most names that a message spells out.
const LISTED: usize = 12;

/// The likeness, from 0 to 1, from which a name is offered as the one that was meant: two slips in five letters.
const LIKELY_TYPO: f64 = 0.6;

/// Names in backticks, with a long list cut short.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    let shown = names.iter().take(LISTED).map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => "none".to_owned(),
        1..=LISTED => shown,
        count => format!("{shown} and {} more", count - LISTED),
    }
}

/// Help for a name that is not among `choices`: the likely one, and the others unless there are many.
pub fn did_you_mean<'a>(wrong: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<_> = choices.into_iter().collect();
    let likeness = |choice: &str| strsim::normalized_damerau_levenshtein(&wrong.to_lowercase(), &choice.to_lowercase());
    match choices.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(best) if likeness(best) >= LIKELY_TYPO && choices.len() > LISTED => format!("did you mean `{best}`?"),
        Some(best) if likeness(best) >= LIKELY_TYPO => {
            format!("did you mean `{best}`? the choices are: {}", listed(&choices))
        }
        _ => format!("the choices are: {}", listed(choices)),
    }
}
