//! Chooses a walk's next gesture.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use fastrand::Rng;

use super::answer::PromptAnswer;
use super::choices::{Choice, CommonGestures, offers_of};
use super::gesture::{Gesture, digest};
use super::map::{GestureEffect, KeyEffects, Sweep, Swept};
use super::player::RunningBuild;
use super::walk::Walk;
use super::way_back::WayBack;
use crate::terminal::input::Key;

/// The gestures of a walk after the way to its start. A longer one starts fewer programs, and strays further.
const WALK_LENGTH: std::ops::Range<usize> = 20..120;

/// A walk is longer by so many times the keys that cost as much as the program's start.
const STARTS_PER_WALK: usize = 6;

/// The walks that sweep at the same time each begin with another of so many parts of the input.
const SHARES: u64 = 6;

/// A sweep ends after so many gestures in other scenes than its own, and as many more as a start costs.
const STRAYING: usize = 10;

/// A scene in which so many keys have typed their characters takes text, so the other characters come last.
const TYPING: usize = 3;

/// A gesture that costs the new build more is made up to so often again, since only several such steps count.
const COSTLY_REPEATS: usize = 12;

/// A timer that is further off is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Each walk has one. No single way of choosing finds every kind of fault.
#[derive(Clone, Copy)]
enum Strategy {
    /// Prefers what has not been tried in this scene, and what did something.
    Untried,
    /// Keeps to a few commands, which gets to the end of a list or a counter. They are chosen by this number.
    FewCommands(u64),
    /// Ignores earlier effects, to find a key that shows nothing but prepares the next one.
    Random,
    /// Makes each gesture once that has not been made on the screen where it sets out. This number picks its share.
    Sweep(u64),
}

pub struct Chooser<'a> {
    common: &'a CommonGestures,
    key_effects: KeyEffects,
    rng: Rng,
    strategy: Strategy,
    /// How many gestures it has still to make.
    left: usize,
    /// What the scene with this number adds to the common gestures.
    offers: Option<(u64, Vec<Choice>)>,
    /// The last gesture that was drawn, and how often it is still to be repeated.
    last: Option<(Gesture, usize)>,
    /// Whether it or the way back from it cost the new build more, and how often it was repeated for that.
    costly: (bool, usize),
    had_timer_of_its_own: bool,
    answer: PromptAnswer,
    sweep: Option<SweepState>,
}

struct SweepState {
    swept: Swept,
    /// The scene where it set out.
    home: Option<u64>,
    /// Also those that were made elsewhere.
    made: HashSet<u64>,
    may_stray: usize,
    way_back: WayBack,
    /// By a scene and a key's id, the key and the scene that it has led to in this walk.
    ways: BTreeMap<(u64, u64), (Key, u64)>,
}

/// What is known of a gesture in the scene where it is about to be made.
struct Known {
    effect: Option<GestureEffect>,
    is_command: bool,
    may_end: bool,
    is_text: bool,
}

impl<'a> Chooser<'a> {
    /// `start_cost` is the number of keys that cost as much as the program's start.
    pub fn new(
        common: &'a CommonGestures,
        key_effects: KeyEffects,
        sweep: Option<Sweep>,
        start_cost: usize,
        mut rng: Rng,
    ) -> Self {
        let strategy = match (&sweep, rng.u8(..10)) {
            (Some(sweep), _) => Strategy::Sweep(sweep.turn % SHARES),
            (None, 0..5) => Strategy::Untried,
            (None, 5..8) => Strategy::FewCommands(rng.u64(..)),
            (None, _) => Strategy::Random,
        };
        let sweep = sweep.map(|Sweep { screen, tried, .. }| SweepState {
            swept: Swept { screen, tried: Vec::new(), is_complete: false },
            home: None,
            made: tried,
            may_stray: STRAYING + start_cost,
            way_back: WayBack::default(),
            ways: BTreeMap::new(),
        });
        let left = rng.usize(WALK_LENGTH) + STARTS_PER_WALK * start_cost;
        let (offers, last, costly, answer) = Default::default();
        Self {
            common,
            key_effects,
            rng,
            strategy,
            left,
            offers,
            last,
            costly,
            answer,
            had_timer_of_its_own: true,
            sweep,
        }
    }

    pub fn into_swept(self) -> Option<Swept> {
        self.sweep.map(|sweep| sweep.swept)
    }

    /// `effect` is that of the gesture before. `None` ends the walk.
    pub fn next(&mut self, walk: &Walk, effect: GestureEffect) -> Option<Gesture> {
        self.left = self.left.checked_sub(1)?;
        self.costly.0 |= walk.new_cost_more();
        // A sweep is to stay on its screen.
        let answer = self.sweep.is_none().then(|| self.answer.next(walk, &mut self.rng)).flatten();
        if let Some(gesture) = answer.or_else(|| self.wait_for_timer(walk)).or_else(|| self.go_back(walk)) {
            return Some(gesture);
        }
        let is_costly = std::mem::take(&mut self.costly.0) && self.costly.1 < COSTLY_REPEATS;
        let (gesture, repeats) = match self.last.take() {
            Some((gesture, left)) if is_costly => {
                self.costly.1 += 1;
                (gesture, left)
            }
            Some((gesture, left @ 1..)) if effect > GestureEffect::Ended => (gesture, left - 1),
            _ if self.sweep.is_some() => (self.sweep(walk)?, 0),
            _ => (
                self.draw(walk, walk.fingerprint.scene)?,
                [0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 7, 15][self.rng.usize(..12)],
            ),
        };
        self.sweep.iter_mut().for_each(|sweep| sweep.way_back.depart(walk, &gesture));
        Some(self.last.insert((gesture, repeats)).0.clone())
    }

    pub fn note(&mut self, before: u64, gesture: &Gesture, effect: GestureEffect, after: u64) {
        self.key_effects.note(before, gesture.id(), effect);
        if let (Gesture::Key(key), Some(sweep)) = (gesture, &mut self.sweep) {
            sweep.ways.insert((before, gesture.id()), (*key, after));
        }
    }

    fn go_back(&mut self, walk: &Walk) -> Option<Gesture> {
        let (sweep, scene) = (self.sweep.as_mut()?, walk.fingerprint.scene);
        let home = *sweep.home.get_or_insert(scene);
        let mut ways = sweep.ways.range((scene, 0)..=(scene, u64::MAX)).map(|(_, way)| way);
        let known =
            ways.find(|(_, after)| scene != home && *after == home).map(|(key, _)| Gesture::Key(*key));
        known.or_else(|| sweep.way_back.next(walk, &self.key_effects))
    }

    /// With no way back, it goes on for a while: starting the program again costs more, and most keys do the same there.
    fn sweep(&mut self, walk: &Walk) -> Option<Gesture> {
        let sweep = self.sweep.as_mut()?;
        let (home, is_home) = (sweep.home?, sweep.home == Some(walk.fingerprint.scene));
        sweep.may_stray -= usize::from(!is_home);
        if sweep.may_stray == 0 {
            self.left = 0;
        }
        let (gesture, sweep) = (self.draw(walk, home), self.sweep.as_mut()?);
        sweep.made.extend(gesture.as_ref().map(Gesture::id));
        sweep.swept.tried.extend(gesture.as_ref().filter(|_| is_home).map(Gesture::id));
        sweep.swept.is_complete = gesture.is_none() && is_home;
        gesture
    }

    /// A timer that only the new build has just set may bring a late error. Others are waited for now and then.
    fn wait_for_timer(&mut self, walk: &Walk) -> Option<Gesture> {
        let near = |player: &RunningBuild| player.shortest_timer().filter(|length| *length <= LONGEST_WAIT);
        let (old, new) = (near(&walk.old), walk.new.as_ref().and_then(near));
        let own = new.filter(|new| old.is_none_or(|old| old > 2 * *new));
        let is_news = !std::mem::replace(&mut self.had_timer_of_its_own, own.is_some());
        // Drawn in any case, so that the later choices do not depend on what timers were seen.
        let is_turn = self.rng.u8(..100) == 0;
        let timer = own.filter(|_| is_news).or(old.filter(|_| is_turn))?;
        Some(Gesture::Wait(Duration::from_millis((timer.as_millis() as u64).next_multiple_of(100) + 100)))
    }

    /// It goes by what gestures have done in the scene `judged_in`.
    fn draw(&mut self, walk: &Walk, judged_in: u64) -> Option<Gesture> {
        let offers = self.offers.take().filter(|(known, _)| *known == judged_in).map(|(_, offers)| offers);
        let offers = offers.unwrap_or_else(|| offers_of(&walk.screen, &walk.last_typed, &mut self.rng));
        let effects = self.key_effects.effects_in(judged_in);
        let typed = effects.into_iter().flat_map(|effects| effects.values());
        let takes_text = typed.filter(|effect| **effect == GestureEffect::Typed).count() >= TYPING;
        let weight = |choice: &Choice| {
            let known = Known {
                effect: effects.and_then(|effects| effects.get(&choice.id).copied()),
                is_command: self.key_effects.is_command(choice.id),
                may_end: self.key_effects.may_end(judged_in, choice.id),
                is_text: takes_text && choice.gesture.text().is_some_and(|it| it.is_ascii_graphic()),
            };
            choice.weight * self.strategy.factor(choice, &known, self.left == 0)
        };
        let is_new = |choice: &&Choice| self.sweep.as_ref().is_none_or(|it| !it.made.contains(&choice.id));
        let choices = || self.common.0.iter().chain(&offers).filter(is_new);
        let weights: Vec<_> = choices().map(weight).collect();
        let mut left = self.rng.f32() * weights.iter().sum::<f32>();
        let is_drawn = |weight: &f32| {
            left -= weight;
            left < 0.0
        };
        // Rounding may leave a little over.
        let drawn = weights.iter().position(is_drawn).or_else(|| weights.iter().rposition(|it| *it > 0.0));
        let gesture = drawn.and_then(|number| choices().nth(number)).map(|choice| choice.gesture.clone());
        self.offers = Some((judged_in, offers));
        gesture
    }
}

impl Strategy {
    /// What a gesture's weight is multiplied by. A walk's last gesture is the one that can end the program at no cost.
    fn factor(self, choice: &Choice, known: &Known, is_last: bool) -> f32 {
        let Known { effect, is_command, may_end, is_text } = *known;
        match (self, effect) {
            (_, None) if may_end && is_last => 1e6,
            (Self::Sweep(_), Some(GestureEffect::Ended)) => 0.0,
            (Self::Sweep(_), _) if may_end || is_text => 0.001,
            (Self::Sweep(_), None) if choice.is_offered() => 1000.0,
            // The likeliest come first.
            (Self::Sweep(share), None) if choice.id % SHARES == share => 5.0 * choice.weight,
            (Self::Sweep(_), None) => choice.weight,
            (Self::Sweep(_), Some(_)) if is_command => choice.weight,
            (Self::Sweep(_), Some(_)) => 0.1 * choice.weight,
            (_, Some(GestureEffect::Ended)) => 0.02,
            (_, None) if may_end => 0.2,
            (Self::Random, _) => 1.0,
            (Self::FewCommands(pick), _) if is_command && digest((pick, choice.id)).is_multiple_of(3) => 30.0,
            (Self::FewCommands(_), _) => 0.2,
            (Self::Untried, None) if is_command => 10.0,
            (Self::Untried, None | Some(GestureEffect::OtherScreen)) => 4.0,
            (Self::Untried, Some(GestureEffect::OtherScene)) => 2.0,
            (Self::Untried, Some(GestureEffect::Typed)) => 0.3,
            (Self::Untried, Some(GestureEffect::Nothing)) if is_command => 0.5,
            (Self::Untried, Some(GestureEffect::Nothing)) => 0.1,
        }
    }
}
