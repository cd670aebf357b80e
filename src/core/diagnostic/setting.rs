//! The options that a diagnostic's help can point to.

/// An option of one of sinew's operations. A pass names it so, and each front end spells it in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    flag: &'static str,
    key: Option<&'static str>,
    is_list: bool,
}

impl Setting {
    /// Its flag on the command line, without the dashes.
    pub const fn flag(self) -> &'static str {
        self.flag
    }

    /// Its dotted key under a character of `sinew.toml`, if it has one.
    pub const fn key(self) -> Option<&'static str> {
        self.key
    }

    /// Whether its key takes a list. Without a key, whether its flag may be repeated.
    pub const fn is_list(self) -> bool {
        self.is_list
    }

    /// A mention of it with a value to try.
    #[doc(hidden)]
    pub fn set_to(self, value: impl ToString) -> Mention {
        Mention { setting: self, value: Some(value.to_string()) }
    }
}

macro_rules! settings {
    ($($name:ident: $flag:literal, $key:expr, $is_list:literal;)*) => {
        #[doc(hidden)]
        impl Setting {
            $(pub const $name: Self = Self { flag: $flag, key: $key, is_list: $is_list };)*

            /// Every setting. A test checks each against the real flags and keys.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

// The flag, the key, and whether it is a list.
settings! {
    ALLOW_BROKEN: "allow-broken", Some("retarget.allow-broken"), false;
    ARMATURE: "armature", Some("import.armatures"), true;
    AT: "at", None, true;
    BAKE_SPRINGS: "bake-springs", Some("export.bake-springs"), false;
    CHECK_LOOP: "loop", None, true;
    CLIP: "clip", Some("edit.clips"), true;
    COMPRESS: "compress", Some("export.compress"), false;
    ENCODING: "encoding", Some("import.encoding"), false;
    ENGINE: "engine", Some("export.engine"), false;
    ERROR: "error", Some("pack.error"), false;
    EVENT: "event", Some("pack.events"), true;
    FACE: "face", Some("export.face"), false;
    FRAMES: "frames", None, false;
    INFLUENCES: "influences", Some("pack.influences"), false;
    JOINT_ERROR: "joint-error", Some("pack.joint-errors"), true;
    JSON: "json", None, false;
    LIKE_SOURCE: "like-source", Some("export.like-source"), false;
    LIMIT: "limit", Some("import.limits"), true;
    LODS: "lods", Some("pack.lods"), false;
    LOOP: "loop", Some("pack.loops"), true;
    MAP: "map", Some("fit.map"), false;
    MAX_BIND_GAP: "max-bind-gap", None, false;
    MAX_INFLUENCES: "max-influences", Some("edit.max-influences"), false;
    MAX_JOINTS: "max-joints", None, false;
    MAX_JUMP: "max-jump", None, false;
    MAX_SEAM: "max-seam", None, false;
    MAX_SIZE: "max-size", None, false;
    MAX_STRETCH: "max-stretch", None, false;
    MAX_TEXTURE_SIZE: "max-texture-size", Some("export.max-texture-size"), false;
    MIN_SIZE: "min-size", None, false;
    NO_LABELS: "no-labels", None, false;
    REFIT: "refit", Some("fit.refit"), false;
    REFIT_FROM: "refit-from", Some("fit.refit-from"), false;
    REMOVE_UNUSED_JOINTS: "remove-unused-joints", Some("edit.remove-unused-joints"), false;
    RESAMPLE: "resample", Some("edit.resample"), false;
    RETARGET_MAP: "map", Some("retarget.map"), false;
    RIG: "rig", None, false;
    SCALE: "scale", Some("import.scale"), false;
    SIZE: "size", None, false;
    SUBFRAMES: "subframes", Some("pack.subframes"), false;
    TEXTURE_DIR: "texture-dir", Some("import.texture-dirs"), true;
    TEXTURE_FORMAT: "texture-format", Some("export.texture-format"), false;
    TO: "to", Some("body"), false;
    TRANSFER_WEIGHTS: "transfer-weights", Some("fit.transfer-weights"), false;
    TRANSLATION_MODE: "translation-mode", Some("motion.translation-modes"), true;
    TRIM: "trim", Some("edit.trim"), false;
    UP: "up", Some("import.up"), false;
    VRM_META: "vrm-meta", Some("export.vrm-meta"), true;
}

/// A [`Setting`] as a diagnostic's help names it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// The option.
    pub setting: Setting,
    /// The value to try, if the help suggests one.
    pub value: Option<String>,
}

impl Mention {
    /// As it is typed on the command line: `--influences 8`.
    pub fn as_flag(&self) -> String {
        let flag = self.setting.flag;
        self.value.as_ref().map_or_else(|| format!("--{flag}"), |value| format!("--{flag} {value}"))
    }
}
