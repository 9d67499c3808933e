//! The steps of a `--when` handler.

use std::sync::Arc;

use super::run::Runner;
use super::step::ScriptStep;
use super::{Checkpoints, Script, StepContext};
use crate::base::error::{Error, Result};
use crate::run::session::HandlerSteps;

/// A handler may only type, click and wait: all else would make one run's steps differ from another's.
pub fn read_handler(steps: &str) -> Result<HandlerSteps> {
    let script = Script::parse(steps, "--when")?;
    if let Some((position, _)) = script.steps.iter().find(|(_, step)| !is_allowed(step)) {
        return Err(
            Error::invalid("a handler can only type, click and wait").at(format_args!("--when:{position}"))
        );
    }
    Ok(Arc::new(move |session, masks| {
        let (folder, masks, print) = (Default::default(), Arc::clone(masks), &mut |_: &[u8]| Ok(()));
        let mut context = StepContext { folder, masks, checkpoints: Checkpoints::None, print };
        script.run(session, &mut context)?;
        Runner::new(session, &mut context)?.catch_up()
    }))
}

fn is_allowed(step: &ScriptStep) -> bool {
    use ScriptStep::*;
    matches!(
        step,
        Type(..) | Line(..) | Paste(..) | Keys(..) | Click(..) | ClickText(..) | Drag(..) | Scroll(..)
    ) || matches!(
        step,
        Wait(..) | WaitFor(..) | WaitGone(..) | WaitOutput(..) | WaitRest(..) | WaitIdle { .. }
    )
}
