//! The thread that moves a program's clock goes where the program goes, as [`Sharing`] decides.

use std::time::{Duration, Instant};

use rustix::process::Pid;
use rustix::thread::gettid;
use rustix::time::ClockId;

use super::Clock;
use super::affinity::Affinity;
use super::link::{Report, TracerRequest};
use super::offsets::{nanos_on, processor_time};
use super::sharing::{Sharing, Used};
use crate::os::system::process_table::{Stat, folder_of};

#[derive(Debug)]
pub struct Driver {
    thread: Pid,
    affinity: Affinity,
    sharing: Sharing,
}

impl Driver {
    pub fn move_to(&mut self, processor: Option<usize>) {
        self.affinity.move_to(processor, [self.thread.as_raw_pid()]);
    }
}

impl Clock {
    /// The driver follows only at its first look, since it has work of its own while the program starts.
    pub(super) fn start_sharing(&self) {
        let mut state = self.ask(TracerRequest::ShareProcessor(true));
        let sharing = Sharing::begin(Instant::now(), self.used(&state.report));
        state.driver = Some(Driver { thread: gettid(), affinity: Affinity::current(), sharing });
    }

    /// The driver calls it after each look. Gives whether it shares a processor with the program from now on.
    pub(in crate::os) fn choose_processors(&self, is_asleep: bool) -> bool {
        let mut state = self.state();
        let Some(mut driver) = state.driver.take() else { return false };
        let (before, report) = (driver.sharing, &state.report);
        driver.sharing =
            before.next(Instant::now(), is_asleep, || self.used(report), || running_threads(report));
        if driver.sharing.is_on() != before.is_on() {
            drop(state);
            state = self.ask(TracerRequest::ShareProcessor(driver.sharing.is_on()));
        }
        let processor = state.report.processor;
        driver.move_to(processor);
        state.driver = Some(driver);
        processor.is_some()
    }

    /// Gives the driver all its processors back, for good.
    pub(in crate::os) fn stop_sharing(&self) {
        self.state().driver.take().iter_mut().for_each(|driver| driver.move_to(None));
    }

    fn used(&self, report: &Report) -> Used {
        let tracer = processor_time(self.tracer.as_raw_pid()).unwrap_or(0);
        let [program, tracer, driver] = [report.processor_time, tracer, nanos_on(ClockId::ThreadCPUTime)]
            .map(|nanos| Duration::from_nanos(nanos as u64));
        Used { program, tracer, driver }
    }
}

fn running_threads(report: &Report) -> usize {
    let stat = |&(thread, process): &(i32, i32)| {
        Stat::of(&folder_of(Pid::from_raw(process)?).join(format!("task/{thread}")))
    };
    // Not `ThreadState::Running`, which includes those that wait for the tracer or the disk.
    report.threads.iter().filter_map(stat).filter(|stat| stat.state == 'R').count()
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use rustix::thread::sched_getaffinity;

    use super::*;
    use crate::base::ClockTime;
    use crate::os::{ClockSettings, Stops};

    #[test]
    fn a_program_on_one_processor_is_told_of_all_and_the_driver_gets_its_own_back() {
        let (own, date) = (|| sched_getaffinity(None).unwrap(), ClockTime::next_second());
        let (all, stops) = (own(), Stops::Filtered);
        let settings =
            ClockSettings { date, is_virtual: true, is_required: true, stops, may_share_processor: true };
        let clock = Clock::new(settings).unwrap();
        clock.start_program();
        let printed = || {
            let mut shell = Command::new("sh");
            shell.args(["-c", "nproc; grep -c 'Cpus_allowed_list.*[-,]' /proc/self/status"]);
            shell.env_remove("OMP_NUM_THREADS").stdout(Stdio::piped());
            String::from_utf8(clock.spawn(&mut shell).unwrap().wait_with_output().unwrap().stdout).unwrap()
        };
        assert_eq!(printed(), format!("{}\n0\n", all.count()));

        // The test may be held up for so long that one choice ends the sharing.
        while all.count() > 1 && !clock.choose_processors(true) {}
        assert_eq!(own().count(), 1);
        drop(clock.ask(TracerRequest::ShareProcessor(false)));
        assert_eq!(own(), all);
        assert_eq!(printed(), format!("{}\n{}\n", all.count(), u8::from(all.count() > 1)));
        drop(clock.ask(TracerRequest::ShareProcessor(true)));
        clock.choose_processors(true);
        clock.stop_sharing();
        assert_eq!(own(), all);
    }
}
