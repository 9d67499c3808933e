//! Compares the processor time and the memory of a run with those of the recorded build.

use super::{DetailLine, Difference, DifferenceKind, Masks, Sign};
use crate::base::text::count;
use crate::recording::cast::Cost;

const PROCESSOR: &str = "cost: processor";
const MEMORY: &str = "cost: memory";

/// Costly keys are no chance from so many on. Collecting garbage or compiling falls into another step in each run.
const SEVERAL: usize = 3;

/// A machine on which the program starts more slowly is taken to be up to so many times slower at all else too.
const SLOWEST_MACHINE: f64 = 4.0;

/// The extra work that counts however it is spread, as it is by a program that ticks while it is idle.
const MUCH_WORK_MS: f64 = 1000.0;

/// A figure is too high from `factor` times the old one on, if it is also higher by so much.
#[derive(Clone, Copy)]
struct Limits {
    factor: f64,
    key_ms: f64,
    memory_mb: f64,
    /// How much of the slowness may be the machine's.
    machine: f64,
}

/// Against figures that another machine may have measured. One build's vary by up to 1.9 times under load.
const STORED: Limits = Limits { factor: 3.0, key_ms: 100.0, memory_mb: 100.0, machine: 1.0 };
const SIDE_BY_SIDE: Limits = Limits { factor: 2.0, key_ms: 30.0, memory_mb: 50.0, machine: 1.0 };
/// Only tells whether running the recorded build could show anything.
const WORTH_MEASURING: Limits = Limits { factor: 1.25, key_ms: 15.0, ..SIDE_BY_SIDE };

/// `stored` is the recording's, and `beside` that of the recorded build, as it was measured next to this run.
pub fn cost_differences(
    stored: Option<&Cost>,
    beside: Option<&Cost>,
    run: &Cost,
    masks: &Masks,
) -> Vec<Difference> {
    let against_stored = stored.map(|stored| {
        let machine = start_ratio(stored, run).clamp(1.0, SLOWEST_MACHINE);
        (stored, Limits { machine, ..STORED })
    });
    let pairs = Vec::from_iter(beside.map(|beside| (beside, SIDE_BY_SIDE)).into_iter().chain(against_stored));
    let first = |rule: fn(&Cost, &Cost, Limits) -> Option<Difference>| {
        pairs.iter().find_map(|(old, limits)| rule(old, run, *limits))
    };
    let start = beside.and_then(|beside| slow_start(beside, run));
    let all = [first(costly_keys).or(first(much_work)).or(start), first(more_memory)];
    let is_compared = |one: &Difference| one.subject.as_ref().is_some_and(|it| !masks.cover_name(it));
    all.into_iter().flatten().filter(is_compared).collect()
}

/// Whether the recorded build may be found to cost less, if it runs on this machine too.
pub fn is_worth_measuring(stored: Option<&Cost>, run: &Cost) -> bool {
    let nothing = Cost { processor_ms: vec![Some(0); run.processor_ms.len()], memory_mb: 0 };
    let old = stored.unwrap_or(&nothing);
    let limits = Limits { machine: start_ratio(old, run).min(1.0), ..WORTH_MEASURING };
    [costly_keys, much_work, more_memory].iter().any(|rule| rule(old, run, limits).is_some())
        || slow_start(old, run).is_some()
}

/// The recorded build's cheapest run here. A slow moment of the machine would hide a rise, so it is measured again
/// for as long as `run` seems to cost more. `None` if a measurement fails.
pub fn lowest_cost(run: &Cost, mut measure: impl FnMut() -> Option<Cost>) -> Option<Cost> {
    const MOST_RUNS: usize = 3;
    let after_start = |cost: &Cost| steps(cost, run).iter().map(|(_, old, _)| old).sum::<f64>();
    let mut lowest = measure()?;
    for _ in 1..MOST_RUNS {
        if is_worth_measuring(Some(&lowest), run) {
            lowest = std::cmp::min_by(lowest, measure()?, |one, other| {
                after_start(one).total_cmp(&after_start(other))
            });
        }
    }
    Some(lowest)
}

/// Of two builds that run side by side.
pub fn last_step_costs_more(old: &Cost, new: &Cost) -> bool {
    let (step, Limits { factor, key_ms, .. }) = (new.processor_ms.len(), SIDE_BY_SIDE);
    let both = old.before_step(step).zip(new.before_step(step)).filter(|_| step > 1);
    both.is_some_and(|(old, new)| exceeds(old.into(), new.into(), factor, key_ms))
}

/// The program's own start is the best measure of a machine that a recording has.
fn start_ratio(old: &Cost, new: &Cost) -> f64 {
    let both = old.before_step(1).zip(new.before_step(1));
    both.map_or(SLOWEST_MACHINE, |(old, new)| f64::from(new.max(1)) / f64::from(old.max(1)))
}

fn exceeds(old: f64, new: f64, factor: f64, more: f64) -> bool {
    new >= (factor * old).max(old + more)
}

/// After the start, each step that both have measured: its number, and the old time and the new.
fn steps(old: &Cost, new: &Cost) -> Vec<(usize, f64, f64)> {
    let both = |number| Some((number, old.before_step(number)?.into(), new.before_step(number)?.into()));
    (2..=new.processor_ms.len()).filter_map(both).collect()
}

fn costly_keys(old: &Cost, new: &Cost, limits: Limits) -> Option<Difference> {
    let steps = steps(old, new);
    let is_more = |less: f64, more: f64| exceeds(less, more, limits.factor, limits.key_ms);
    let costly = Vec::from_iter(steps.iter().filter(|(_, old, new)| is_more(limits.machine * old, *new)));
    let cheaper = steps.iter().filter(|(_, old, new)| is_more(*new, limits.machine * old)).count();
    let &&(step, old, new) = costly.first().filter(|_| costly.len() >= SEVERAL + cheaper)?;
    let figures =
        format!("{old} ms -> {new} ms here, and the like at {} in all", count(costly.len(), "step"));
    Some(difference(PROCESSOR, step, "the program works noticeably longer at a key", &figures))
}

fn much_work(old: &Cost, new: &Cost, limits: Limits) -> Option<Difference> {
    let steps = steps(old, new);
    let (old, new) = steps.iter().fold((0.0, 0.0), |sums, (_, old, new)| (sums.0 + old, sums.1 + new));
    let (worst, ..) = steps.iter().max_by(|one, other| (one.2 - one.1).total_cmp(&(other.2 - other.1)))?;
    exceeds(limits.machine * old, new, limits.factor, MUCH_WORK_MS).then(|| {
        let figures = format!("{old} ms -> {new} ms after the start, with the largest rise here");
        difference(PROCESSOR, *worst, "the program takes several times the processor time", &figures)
    })
}

/// Only side by side: otherwise the start is what tells of the machine.
fn slow_start(old: &Cost, new: &Cost) -> Option<Difference> {
    let (old, new) = old.before_step(1).zip(new.before_step(1))?;
    exceeds(old.into(), new.into(), STORED.factor, MUCH_WORK_MS).then(|| {
        difference(
            PROCESSOR,
            1,
            "the program works noticeably longer at its start",
            &format!("{old} ms -> {new} ms"),
        )
    })
}

fn more_memory(old: &Cost, new: &Cost, limits: Limits) -> Option<Difference> {
    let (step, old, new) = (new.processor_ms.len(), old.memory_mb, new.memory_mb);
    exceeds(old.into(), new.into(), limits.factor, limits.memory_mb).then(|| {
        difference(
            MEMORY,
            step,
            "the program takes several times the memory",
            &format!("{old} MB -> {new} MB at its peak"),
        )
    })
}

fn difference(subject: &str, step: usize, message: &str, figures: &str) -> Difference {
    Difference::at_step(DifferenceKind::Cost, step, message.to_owned())
        .about(subject)
        .with_lines([DetailLine::new(Sign::Context, figures)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Mask;

    /// The start, each later step with `-` for none, and after `/` the memory.
    fn cost(text: &str) -> Cost {
        let (times, memory) = text.split_once('/').unwrap_or((text, "10"));
        Cost {
            processor_ms: times.split_whitespace().map(|time| time.parse().ok()).collect(),
            memory_mb: memory.trim().parse().unwrap(),
        }
    }

    fn found(stored: Option<&str>, beside: Option<&str>, run: &str, masks: &Masks) -> String {
        let all = cost_differences(stored.map(cost).as_ref(), beside.map(cost).as_ref(), &cost(run), masks);
        Vec::from_iter(all.iter().map(|one| format!("{} {}", one.step, one.subject.as_ref().unwrap())))
            .join(", ")
    }

    #[test]
    fn a_slower_machine_passes_and_a_slower_program_does_not() {
        let cases = [
            ("5 1 1 1 1", "5 1 150 150 150", "3 cost: processor"),
            ("5 1 1 1 1", "5 1 1 150 150", ""),
            ("5 1 1 1 1", "5 90 90 90 90", ""),
            ("300 60 60 60", "300 170 170 170", ""),
            // All of it five times as slow, and that with a fault besides.
            ("300 60 60 60", "1500 300 300 300", ""),
            ("300 60 60 60", "1500 900 900 900", "2 cost: processor"),
            ("300 60 60 60", "300 300 300 300", "2 cost: processor"),
            ("5 1 1 1", "5000 1 1 1", ""),
            // The same work, at other steps.
            ("5 200 1 200 1 200 1", "5 1 200 1 200 1 200", ""),
            ("5 1 1 1", "5 1 1200 1", "3 cost: processor"),
            (&format!("5{}", " 2".repeat(40)), &format!("5{} 41", " 40".repeat(39)), "41 cost: processor"),
            ("5 - - -", "5 900 900 900", ""),
            ("5 1 / 10", "5 1 / 130", "2 cost: memory"),
            ("5 1 / 10", "5 1 / 90", ""),
            ("5 1 / 200", "5 1 / 500", ""),
        ];
        for (stored, run, expected) in cases {
            assert_eq!(found(Some(stored), None, run, &Masks::default()), expected, "{stored} -> {run}");
        }
    }

    #[test]
    fn side_by_side_is_finer_and_excuses_nothing() {
        let (old, masks) = ("300 34 34 34", Masks::default());
        assert_eq!(found(Some(old), None, "600 111 111 111", &masks), "");
        assert_eq!(found(None, Some(old), "600 111 111 111", &masks), "2 cost: processor");
        assert_eq!(found(None, Some(old), "400 60 60 60", &masks), "");
        assert_eq!(found(None, Some(old), "1400 34 34 34", &masks), "1 cost: processor");
        assert_eq!(found(Some(old), Some("300 400 400 400"), "300 400 400 400", &masks), "2 cost: processor");

        let is_worth = |stored: Option<&str>, run| is_worth_measuring(stored.map(cost).as_ref(), &cost(run));
        assert!(is_worth(Some(old), "600 111 111 111") && is_worth(None, old));
        assert!(is_worth(Some("900 111 111 111"), "300 111 111 111"));
        assert!(!is_worth(Some(old), old) && !is_worth(None, "5 1 1 1"));
    }

    #[test]
    fn a_slow_moment_hides_no_rise_and_an_equal_build_is_measured_once() {
        let lowest = |run: &str| {
            let mut runs = ["900 54 41 55", "700 33 23 30", "800 42 27 32"].into_iter();
            (lowest_cost(&cost(run), || runs.next().map(cost)), runs.len())
        };
        assert_eq!(lowest("700 156 72 74"), (Some(cost("700 33 23 30")), 0));
        assert_eq!(lowest("900 50 45 55"), (Some(cost("900 54 41 55")), 2));
    }

    #[test]
    fn a_mask_leaves_out_only_what_it_names() {
        let masks = Masks::new([Mask::Regex(PROCESSOR.into())]).unwrap();
        assert_eq!(found(Some("5 1 / 10"), None, "5 2000 / 900", &masks), "2 cost: memory");
    }
}
