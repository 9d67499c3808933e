#[test]
fn ticking_an_item_looks_as_recorded() -> tuirec::Result<()> {
    tuirec::Replay::new("todo-check").run()?.assert_same();
    Ok(())
}
