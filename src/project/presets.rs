//! Named sets of masks and holds.

use crate::error::{Error, Result};
use crate::values::Mask;

pub struct Preset {
    pub name: &'static str,
    pub masks: &'static [&'static str],
    /// These also equal blank cells.
    pub optional_masks: &'static [&'static str],
    /// While the screen matches the regex, input waits until the screen has stood for this many milliseconds.
    pub screen_holds: &'static [(&'static str, u64)],
    /// Milliseconds between typing and the Enter after it.
    pub enter_hold: u64,
}

const fn masking(name: &'static str, masks: &'static [&'static str]) -> Preset {
    Preset { name, masks, optional_masks: &[], screen_holds: &[], enter_hold: 0 }
}

/// Things that vary in any program, most specific first. Reports and `stabilize` suggest from these.
pub const GENERAL: [Preset; 8] = [
    masking("uuid", &[r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"]),
    masking("tmp", &[r"(/private)?(/var)?/(tmp|folders)/[\w.@+/-]+"]),
    masking("time", &[r"\d{1,2}:\d\d(:\d\d)?([.,]\d+)?( ?[AaPp][Mm]\b)?"]),
    masking(
        "date",
        &[
            r"\d{4}-\d\d-\d\d",
            r"\b((Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d{1,2}\b",
        ],
    ),
    masking("duration", &[r"\b(\d+[hm] ?)*\d+(\.\d+)? ?(ns|µs|us|ms|s|secs?|seconds?)\b"]),
    masking("pid", &[r"(?i)\b(pid|process)\W{0,3}\d+", r"\[\d+\] \d+"]),
    masking("address", &[r"\b0x[0-9a-fA-F]{6,}\b"]),
    masking("spinner", &[r"[⠁-⣿]", r"[◐-◓◴-◷]"]),
];

/// The version and the model in the banner are left to differ: they do not vary between runs.
const CLAUDE_CODE: Preset = Preset {
    name: "claude-code",
    masks: &[
        // `✢ Gallivanting… (4s · ↓ 2 tokens)`, and the `✻ Sautéed for 1s · done 5:15 PM` that it leaves.
        r"^[·✢✳*✶✻✽] \p{Lu}[\w'’ -]*….*",
        r"^[·✢✳*✶✻✽] \p{Lu}[\w'’-]* for \d.*",
        r"--resume [0-9a-f-]{36}",
    ],
    optional_masks: &[
        // The logo, which moves.
        r"[▀▄█▌▐▖-▟]([▀▄█▌▐▖-▟ ]*[▀▄█▌▐▖-▟])?",
        // Notices that vanish after some seconds, and the rule that one may be set into.
        r"\S \w+ · /effort",
        r"▔+",
        r"(Failed to install )?Anthropic marketplace.*",
        // Whether this hint shows depends on how fast the keys before it came.
        r"· ← for agents",
        // Suggestions that are picked at random.
        r#"Try "[^"]*"?"#,
        r"⎿\s+Tip: .*",
    ],
    // These dialogs ignore keys for up to 400 ms.
    screen_holds: &[(r"(?i)trust (this folder|the files)|new MCP servers? found", 500)],
    enter_hold: 30,
};

const PROGRAMS: [Preset; 1] = [CLAUDE_CODE];

impl Preset {
    pub fn named(name: &str) -> Result<&'static Self> {
        let all = || GENERAL.iter().chain(&PROGRAMS);
        all().find(|preset| preset.name == name).ok_or_else(|| {
            let names: Vec<_> = all().map(|preset| preset.name).collect();
            Error::invalid(format!("there is no preset {name:?}"))
                .with_hint(format!("the presets are: {}", names.join(", ")))
        })
    }

    pub fn all_masks(&self) -> impl Iterator<Item = Mask> {
        let optional =
            self.optional_masks.iter().map(|regex| Mask::Optional { optional: (*regex).to_owned() });
        self.masks.iter().map(|regex| Mask::Regex((*regex).to_owned())).chain(optional)
    }
}
