//! How names are compared, so that the tools and the runtime pair the same bones and morph targets.

/// A bone's name without Maya's `namespace:` or `group|` before it.
pub fn without_namespace(name: &str) -> &str {
    name.rsplit([':', '|']).find(|part| !part.is_empty()).unwrap_or(name)
}

/// A morph target's name without case or separators, so that `maleBody` is `male body`. Empty if it has no name.
///
/// Signs stay, since `Nose+` and `Nose-` are opposites. A deformer's name before it goes, as in `blendShape1.smile`.
/// Face capture's 52 shapes also lose the usual prefixes, and have one spelling of their side.
pub fn morph_key(name: &str) -> String {
    face_shape_key(name).unwrap_or_else(|| {
        let is_deformer = |(prefix, _): &(&str, &str)| DEFORMERS.iter().any(|word| plain_key(prefix).contains(word));
        plain_key(name.split_once(['.', ':']).filter(is_deformer).map_or(name, |(_, rest)| rest))
    })
}

/// What Maya and 3ds Max call the node that holds morph targets.
const DEFORMERS: [&str; 2] = ["blendshape", "morpher"];
/// The shapes of Apple's ARKit that come as a left and a right one, in lower case.
const SIDED_FACE_SHAPES: &str = "eyeblink eyelookdown eyelookin eyelookout eyelookup eyesquint eyewide jaw mouth \
    mouthsmile mouthfrown mouthdimple mouthstretch mouthpress mouthlowerdown mouthupperup browdown browouterup \
    cheeksquint nosesneer";
/// Those on the centre line.
const CENTRAL_FACE_SHAPES: &str = "jawforward jawopen mouthclose mouthfunnel mouthpucker mouthrolllower \
    mouthrollupper mouthshruglower mouthshrugupper browinnerup cheekpuff tongueout";
/// What tools put before those shapes, apart from numbers: `A14_`, `AK_09_`, `BS_`, `CTRL_expressions_`.
const FACE_PREFIXES: [&str; 12] =
    ["", "a", "ak", "ar", "arkit", "bs", "blendshape", "ctrl", "expression", "expressions", "face", "shape"];

/// As ARKit spells it, in lower case. Any other word before a shape makes it another one, such as a corrective.
fn face_shape_key(name: &str) -> Option<String> {
    let is_prefix = |word: &str| {
        FACE_PREFIXES.iter().any(|it| it.eq_ignore_ascii_case(word.trim_end_matches(|c: char| c.is_ascii_digit())))
    };
    let after_word =
        |rest: &&str| rest.split_once(['_', ' ', '-']).filter(|(word, _)| is_prefix(word)).map(|it| it.1.len());
    let starts = [name].into_iter().chain(name.split_once(['.', ':']).map(|(_, rest)| rest));
    let mut rests = starts.flat_map(|start| {
        std::iter::successors(Some(start), move |rest| Some(&rest[rest.len() - after_word(rest)?..]))
    });
    rests.find_map(|rest| {
        let key = plain_key(rest);
        let is_in = |shapes: &str, stem: &&str| shapes.split(' ').any(|shape| shape == *stem);
        let with_side = [("left", "left"), ("l", "left"), ("right", "right"), ("r", "right")].into_iter().find_map(
            |(spelling, side)| {
                let stems = [key.strip_suffix(spelling), key.strip_prefix(spelling)];
                stems
                    .into_iter()
                    .flatten()
                    .find(|stem| is_in(SIDED_FACE_SHAPES, stem))
                    .map(|stem| format!("{stem}{side}"))
            },
        );
        with_side.or(is_in(CENTRAL_FACE_SHAPES, &key.as_str()).then_some(key))
    })
}

fn plain_key(name: &str) -> String {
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
