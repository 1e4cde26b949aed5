//! One body's tree, joined with its slots.

use std::collections::BTreeSet;

use einkorn_tree as tree;
use parking_lot::Mutex;

use super::{Slot, Slots};

pub(super) struct Source {
    pub(super) tree: tree::Function,
    pub(super) file: &'static str,
    pub(super) slots: Vec<Slot>,
    pub(super) parameters: Vec<&'static str>,
    pub(super) debug_assertions: bool,
    /// The captures to which the host has already applied their index and fields.
    pub(super) picked: Vec<tree::Local>,
}

impl Source {
    pub(super) fn new(describe: fn(&mut Slots)) -> Result<Self, String> {
        let mut slots = Slots::default();
        describe(&mut slots);
        let tree =
            tree::Function::from_bytes(slots.tree).ok_or("its macros and its library differ in version")?;
        if let Some(impostor) = slots.impostor {
            let (name, file, line) = (&tree.name, &tree.file, tree.line);
            return Err(format!(
                "`{impostor}` is not a `#[device]` function, and hides the `{name}` at {file}:{line} that is; \
                 mark it, or rename it"
            ));
        }
        let file = interned(&tree.file);
        Ok(Self {
            tree,
            file,
            slots: slots.entries,
            parameters: slots.parameters,
            debug_assertions: slots.debug_assertions,
            picked: Vec::new(),
        })
    }
}

/// A program lives as long as the process, and so do the locations in it.
fn interned(file: &str) -> &'static str {
    static FILES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut files = FILES.lock();
    files.get(file).copied().unwrap_or_else(|| {
        let file = &*file.to_owned().leak();
        files.insert(file);
        file
    })
}
