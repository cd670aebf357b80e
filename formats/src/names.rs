//! How names are compared, so that the tools and the runtime pair the same bones and morph targets.

/// A bone's name without Maya's `namespace:` or `group|` before it.
pub fn without_namespace(name: &str) -> &str {
    name.rsplit([':', '|']).find(|part| !part.is_empty()).unwrap_or(name)
}

/// A morph target's name without case or separators, so that `maleBody` is `male body`. Empty if it has no name.
///
/// Signs stay, since `Nose+` and `Nose-` are opposites.
pub fn morph_key(name: &str) -> String {
    let name = name.trim();
    let is_sign = |at: usize, letter: char| letter == '+' || letter == '-' && (at == 0 || at + 1 == name.len());
    let kept = name.char_indices().filter(|&(at, letter)| letter.is_alphanumeric() || is_sign(at, letter));
    kept.flat_map(|(_, letter)| letter.to_lowercase()).collect()
}

/// Which of some morph targets is called `wanted`: the first with that very name, or else with its [`morph_key`].
/// An empty name matches nothing.
pub fn find_morph<'a>(wanted: &str, mut names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    names.clone().position(|name| name == wanted).filter(|_| !wanted.is_empty()).or_else(|| {
        let key = Some(morph_key(wanted)).filter(|key| !key.is_empty())?;
        names.position(|name| morph_key(name) == key)
    })
}
