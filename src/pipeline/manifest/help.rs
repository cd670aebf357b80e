//! The passes name flags as the way out of a problem. A build takes none of them, and has a key for each instead.

/// Each flag that some help names, with its key.
const KEYS: [(&str, &str); 14] = [
    ("--clip", "edit.clips"),
    ("--error", "pack.error"),
    ("--event", "pack.events"),
    ("--influences", "pack.influences"),
    ("--joint-error", "pack.joint-errors"),
    ("--map", "map"),
    ("--remove-unused-joints", "edit.remove-unused-joints"),
    ("--resample", "edit.resample"),
    ("--scale", "import.scale"),
    ("--subframes", "pack.subframes"),
    ("--texture-dir", "import.texture-dirs"),
    ("--transfer-weights", "fit.transfer-weights"),
    ("--translation-mode", "motion.translation-modes"),
    ("--trim", "edit.trim"),
];

/// The help with each `` `--flag VALUE` `` in it written as a key.
pub(in crate::pipeline) fn in_keys(help: &str) -> String {
    help.split('`').map(|piece| as_key(piece).unwrap_or_else(|| piece.to_owned())).collect::<Vec<_>>().join("`")
}

fn as_key(words: &str) -> Option<String> {
    let key_of = |flag| KEYS.iter().find(|&&(known, _)| known == flag).map(|&(_, key)| key);
    Some(match words.split_once(' ') {
        None => key_of(words)?.to_owned(),
        Some(("--limit", limit)) => format!("import.limits = [\"{limit}\"]"),
        Some((flag, number)) if number.parse::<u32>().is_ok() => format!("{} = {number}", key_of(flag)?),
        Some((flag, text)) => format!("{} = \"{text}\"", key_of(flag)?),
    })
}
