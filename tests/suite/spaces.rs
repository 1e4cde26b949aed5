//! What every execution space says of itself.

use einkorn::{Error, ExecutionSpace, Result};
use einkorn_tests::{Fixture, cases};

cases![describes_itself, refuses_a_fence_after_finalize];

fn describes_itself(Fixture { backend, space, .. }: &Fixture) -> Result<()> {
    assert!(backend.to_string().starts_with(&space.name().to_lowercase()), "{}", space.name());
    assert!(space.concurrency() >= 1);
    assert_eq!(space.instance_id(), 1);
    assert!(space.configuration().starts_with(space.name()));
    space.fence("idle")
}

fn refuses_a_fence_after_finalize(fixture: &Fixture) -> Result<()> {
    let Fixture { runtime, space, .. } = fixture.with(|settings| settings)?;
    runtime.finalize()?;
    assert!(matches!(space.fence("late"), Err(Error::Finalized { label, .. }) if label == "late"));
    Ok(())
}
