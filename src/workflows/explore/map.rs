//! What the walks so far have seen: the scenes, the ways to them, and what each gesture did there.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use fastrand::Rng;

use super::fingerprint::Fingerprint;
use super::gesture::Gesture;

/// An editor has no end of scenes and screens, and memory has.
const MAX_SCENES: usize = 20_000;
const MAX_PLACES: usize = 32;
const MAX_SCREENS: usize = 10_000_000;

/// A scene with so many words that no screen had before is another part of the program, and not an edit.
const LANDMARK_WORDS: usize = 2;

/// The ids of the keys that end most programs.
static USUAL_EXITS: LazyLock<[u64; 5]> = LazyLock::new(|| {
    ["q", "Ctrl+C", "Ctrl+D", "Ctrl+Q", "F10"]
        .map(|name| Gesture::Key(name.parse().expect("a key's name")).id())
});

/// What a gesture did. Of two results in one scene, the later in this list is remembered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GestureEffect {
    Nothing,
    /// The program exited or hung, or the builds diverged.
    Ended,
    Typed,
    OtherScene,
    OtherScreen,
}

/// What each gesture did in each scene, which weights the next choice. A copy is cheap.
#[derive(Clone, Default)]
pub struct KeyEffects {
    effects: HashMap<u64, Arc<HashMap<u64, GestureEffect>>>,
    /// The gestures that changed a screen anywhere, other than by typing: the program's commands.
    commands: HashSet<u64>,
    /// The gestures that ended a walk anywhere.
    exits: HashSet<u64>,
}

impl KeyEffects {
    pub fn effects_in(&self, scene: u64) -> Option<&HashMap<u64, GestureEffect>> {
        self.effects.get(&scene).map(|effects| &**effects)
    }

    pub fn is_command(&self, gesture: u64) -> bool {
        self.commands.contains(&gesture)
    }

    pub fn may_end(&self, scene: u64, gesture: u64) -> bool {
        match self.effects_in(scene).and_then(|effects| effects.get(&gesture)) {
            Some(GestureEffect::Ended) => true,
            // An empty line, or a second press, may be all that it needs.
            Some(_) => self.exits.contains(&gesture) && USUAL_EXITS.contains(&gesture),
            None => {
                self.exits.contains(&gesture) && !self.is_command(gesture) || USUAL_EXITS.contains(&gesture)
            }
        }
    }

    pub fn note(&mut self, scene: u64, gesture: u64, effect: GestureEffect) {
        if effect == GestureEffect::Ended {
            self.exits.insert(gesture);
        }
        if effect >= GestureEffect::OtherScene {
            self.commands.insert(gesture);
        }
        let known = self.effects_in(scene).map(|effects| effects.get(&gesture));
        let has_room = known.is_some() || self.effects.len() < MAX_SCENES;
        if has_room && known.flatten() < Some(&effect) {
            Arc::make_mut(self.effects.entry(scene).or_default()).insert(gesture, effect);
        }
    }
}

/// One walk.
pub struct WalkLog {
    pub start: Route,
    pub first: Fingerprint,
    pub steps: Vec<WalkStep>,
    /// It follows a recording.
    pub is_recorded: bool,
    pub swept: Option<Swept>,
}

/// A walk's task: to try on a recorded screen what has not been tried there.
pub struct Sweep {
    pub screen: u64,
    pub tried: HashSet<u64>,
    /// Counts the sweeps of all screens.
    pub turn: u64,
}

/// What came of it.
pub struct Swept {
    pub screen: u64,
    pub tried: Vec<u64>,
    /// Nothing is left to try.
    pub is_complete: bool,
}

pub struct WalkStep {
    pub gesture: Gesture,
    pub effect: GestureEffect,
    pub after: Fingerprint,
}

/// The gestures that lead to a screen.
#[derive(Clone)]
pub struct Route {
    pub recording: usize,
    /// The places along one walk share it.
    path: Arc<[Gesture]>,
    length: usize,
}

impl Route {
    pub fn new(recording: usize, gestures: &[Gesture]) -> Self {
        Self { recording, path: gestures.into(), length: gestures.len() }
    }

    pub fn gestures(&self) -> &[Gesture] {
        &self.path[..self.length]
    }
}

#[derive(Default)]
struct Scene {
    /// Each with its screen.
    places: Vec<(u64, Route)>,
    /// The gestures that were made in it, and the walks that were sent to it.
    attention: usize,
}

/// A screen of a recording on which some gesture has not been tried.
struct Unswept {
    screen: u64,
    place: Route,
    tried: HashSet<u64>,
    turns: u64,
}

#[derive(Default)]
pub struct SceneMap {
    scenes: Vec<Scene>,
    unswept: Vec<Unswept>,
    sweeps: u64,
    recorded_screens: HashSet<u64>,
    index: HashMap<u64, usize>,
    /// The scenes of the recordings, and those that brought new words.
    landmarks: Vec<usize>,
    words: HashSet<u64>,
    screens: HashSet<u64>,
    pub key_effects: KeyEffects,
}

impl SceneMap {
    pub fn screens(&self) -> usize {
        self.screens.len()
    }

    pub fn add(&mut self, log: &WalkLog) {
        // The way there is known to work. Of the rest, what did nothing is not worth making again.
        let given = log.start.length;
        let is_kept = |number: usize| number < given || log.steps[number].effect != GestureEffect::Nothing;
        let kept = (0..log.steps.len()).filter(|number| is_kept(*number));
        let path = kept.map(|number| log.steps[number].gesture.clone()).collect();
        let (mut place, mut before) = (Route { recording: log.start.recording, path, length: 0 }, &log.first);
        self.visit(before, &place, true);
        self.note_recorded(before, &place);
        for (number, WalkStep { gesture, effect, after }) in log.steps.iter().enumerate() {
            self.key_effects.note(before.scene, gesture.id(), *effect);
            if let Some(scene) = self.index.get(&before.scene).filter(|_| number >= given) {
                self.scenes[*scene].attention += 1;
            }
            place.length += usize::from(is_kept(number));
            if *effect > GestureEffect::Ended {
                self.visit(after, &place, log.is_recorded);
                // Of a text, only the whole is worth a sweep.
                let is_typed =
                    |step: &WalkStep| step.effect == GestureEffect::Typed || step.gesture.text() == Some(' ');
                let is_amid_text =
                    log.steps.get(number..number + 2).is_some_and(|two| two.iter().all(is_typed));
                if log.is_recorded && !is_amid_text {
                    self.note_recorded(after, &place);
                }
            }
            before = after;
        }
        if let Some(Swept { screen, tried, is_complete }) = &log.swept {
            self.unswept.retain(|it| it.screen != *screen || !is_complete);
            self.unswept.iter_mut().filter(|it| it.screen == *screen).for_each(|it| it.tried.extend(tried));
        }
    }

    fn note_recorded(&mut self, fingerprint: &Fingerprint, place: &Route) {
        if self.recorded_screens.insert(fingerprint.screen) {
            let (screen, place) = (fingerprint.screen, place.clone());
            self.unswept.push(Unswept { screen, place, tried: HashSet::new(), turns: 0 });
        }
    }

    /// The recorded screen that was swept least.
    pub fn choose_to_sweep(&mut self) -> Option<(Route, Sweep)> {
        let least = self.unswept.iter_mut().min_by_key(|it| it.turns)?;
        least.turns += 1;
        self.sweeps += 1;
        // With its own turns, a screen does not get the same share each time.
        let sweep =
            Sweep { screen: least.screen, tried: least.tried.clone(), turn: self.sweeps + least.turns / 2 };
        Some((least.place.clone(), sweep))
    }

    fn visit(&mut self, fingerprint: &Fingerprint, place: &Route, is_recorded: bool) {
        if self.screens.len() < MAX_SCREENS {
            self.screens.insert(fingerprint.screen);
        }
        if !self.index.contains_key(&fingerprint.scene) && self.scenes.len() < MAX_SCENES {
            let new_words = fingerprint.words.iter().filter(|word| self.words.insert(**word)).count();
            if is_recorded || new_words >= LANDMARK_WORDS {
                self.landmarks.push(self.scenes.len());
            }
            self.index.insert(fingerprint.scene, self.scenes.len());
            self.scenes.push(Scene::default());
        }
        let Some(scene) = self.index.get(&fingerprint.scene) else { return };
        let places = &mut self.scenes[*scene].places;
        let same = places.iter().position(|(screen, _)| *screen == fingerprint.screen);
        let longest = (0..places.len()).max_by_key(|number| places[*number].1.length);
        match same.or(longest.filter(|_| places.len() >= MAX_PLACES && !is_recorded)) {
            Some(number) if place.length < places[number].1.length => {
                places[number] = (fingerprint.screen, place.clone())
            }
            Some(_) => {}
            None => places.push((fingerprint.screen, place.clone())),
        }
    }

    /// Where the next walk sets out: of a few scenes, the one that has had the least attention.
    pub fn choose(&mut self, rng: &mut Rng) -> Option<Route> {
        const CANDIDATES: usize = 3;
        const WALKS_ATTENTION: usize = 10;
        let is_landmark = rng.f32() < 0.6;
        let mut draw = || match is_landmark {
            true => rng.choice(&self.landmarks).copied(),
            false => rng.choice(0..self.scenes.len()),
        };
        let chosen =
            (0..CANDIDATES).filter_map(|_| draw()).min_by_key(|scene| self.scenes[*scene].attention)?;
        let scene = &mut self.scenes[chosen];
        scene.attention += WALKS_ATTENTION;
        rng.choice(&scene.places).map(|(_, place)| place.clone())
    }
}
