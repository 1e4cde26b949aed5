//! Loads, starts and finalizes a Kokkos Tools library.

mod abi;
mod events;
mod process;

use std::collections::HashMap;
use std::ffi::{c_char, c_int};
use std::ptr;

use einkorn_core::tools::{Fencer, Needs};
use einkorn_core::{Result, Settings};
use parking_lot::Mutex;

use self::abi::{Callbacks, ProgrammingInterface, ToolSettings};
use self::process::{RUNNING, Running};
use crate::library::Library;
use crate::text::c_text;
use crate::threads::Stacks;

/// One runtime's connection to a library.
///
/// Every call into it rests on one fact: the user named it as a Kokkos tool, so its functions follow that
/// interface. They are called one at a time, between its initialization and its finalization.
pub(crate) struct KokkosTool {
    path: String,
    /// The libraries after the first, which the first is meant to load.
    chain: Vec<String>,
    settings: Settings,
    callbacks: Callbacks,
    identity: usize,
    /// What the library called each kernel and fence that is under way.
    handles: Mutex<Stacks<u64>>,
    /// What it called each section.
    sections: Mutex<HashMap<u64, u32>>,
}

impl KokkosTool {
    /// Opens the first library in the settings, if there is one.
    ///
    /// Tools that chain open the next entry of the variable themselves, so opening it here would start it twice.
    pub(crate) fn load(settings: &Settings) -> Result<Option<Self>> {
        let mut paths = settings.get_tools_libs().unwrap_or_default().split(';').map(str::trim);
        let Some(path) = paths.next().filter(|path| !path.is_empty()) else { return Ok(None) };
        // SAFETY: the user asked for this library to run in the process.
        let library = unsafe { Library::open(path.as_ref()) }
            .map_err(|reason| crate::error(path, format!("cannot load it: {reason}")))?;
        // SAFETY: the user named it as a Kokkos tool.
        let callbacks = unsafe { Callbacks::find(&library) };
        let identity = callbacks.identity().ok_or_else(|| {
            crate::error(path, "it exports no kokkosp_ function, so it is not a Kokkos tool")
        })?;
        Ok(Some(Self {
            path: path.to_owned(),
            chain: paths.filter(|path| !path.is_empty()).map(str::to_owned).collect(),
            settings: settings.clone(),
            callbacks,
            identity,
            handles: Mutex::default(),
            sections: Mutex::default(),
        }))
    }

    /// Calls `callback`, if the library has it.
    fn call<F>(&self, callback: Option<F>, call: impl FnOnce(F)) {
        if let Some(callback) = callback {
            process::exclusively(self.identity, || call(callback));
        }
    }

    /// Initializes the library, and returns whether it requires global fences.
    fn initialize(&self) -> bool {
        let mut wishes = ToolSettings { requires_global_fencing: 1, padding: [0; 255] };
        let interface = ProgrammingInterface { fence: process::fence, padding: [0; 31] };
        // SAFETY: the interface's arguments, in its order: first in the chain, with no device information.
        unsafe {
            self.call(self.callbacks.init_library, |init| init(0, abi::VERSION, 0, ptr::null_mut()));
            self.call(self.callbacks.request_tool_settings, |request| request(1, &mut wishes));
            self.call(self.callbacks.provide_tool_programming_interface, |provide| provide(1, interface));
        }
        wishes.requires_global_fencing != 0
    }

    fn pass_arguments(&self) {
        let words = self.settings.get_tools_args().unwrap_or_default().split_ascii_whitespace();
        let mut argv: Vec<*mut c_char> = words.map(|word| c_text(word, usize::MAX).into_raw()).collect();
        let Ok(argc @ 1..) = c_int::try_from(argv.len()) else { return };
        argv.push(ptr::null_mut());
        // SAFETY: `argc` strings and a null. They are leaked, since a tool may keep them as it would `main`'s.
        self.call(self.callbacks.parse_args, |parse| unsafe { parse(argc, argv.leak().as_mut_ptr()) });
    }

    fn finalize_library(&self) {
        // SAFETY: the library is initialized, and nothing else uses it.
        self.call(self.callbacks.finalize_library, |finalize| unsafe { finalize() });
    }

    /// Adds a runtime to those that use the library. The first initializes it.
    fn join(&self, fencer: &Fencer) -> Needs {
        let fenced = process::exclusively(self.identity, || {
            // The lock is not held across calls into the library, which may fence.
            let known = RUNNING.lock().get(&self.identity).map(|running| running.requires_fencing);
            let requires_fencing = known.unwrap_or_else(|| {
                let requires_fencing = self.initialize();
                self.pass_arguments();
                self.warn_of_broken_chain();
                requires_fencing
            });
            let mut running = RUNNING.lock();
            let running =
                running.entry(self.identity).or_insert(Running { requires_fencing, runtimes: [].into() });
            running.runtimes.insert(ptr::from_ref(self).addr(), fencer.clone());
            requires_fencing
        });
        let all = &self.callbacks;
        let sees_kernels =
            all.begin_parallel_for.or(all.begin_parallel_reduce).or(all.begin_parallel_scan).is_some()
                || all.end_parallel_for.or(all.end_parallel_reduce).or(all.end_parallel_scan).is_some();
        let sees_regions = all.push_profile_region.is_some() || all.pop_profile_region.is_some();
        Needs::default().fenced_kernels(fenced && sees_kernels).fenced_regions(fenced && sees_regions)
    }

    /// Removes a runtime from those that use the library. The last finalizes it.
    fn leave(&self) {
        process::exclusively(self.identity, || {
            let mut running = RUNNING.lock();
            let Some(library) = running.get_mut(&self.identity) else { return };
            library.runtimes.remove(&ptr::from_ref(self).addr());
            if library.runtimes.is_empty() {
                running.remove(&self.identity);
                drop(running);
                self.finalize_library();
            }
        });
    }

    fn warn_of_broken_chain(&self) {
        for path in self.chain.iter().filter(|path| !Library::is_loaded(path)) {
            self.settings.warn(&format!(
                "{path} was not loaded: only the first Kokkos tool is, and it must load the next from the \
                 KOKKOS_TOOLS_LIBS variable"
            ));
        }
    }
}

/// Starts the library just to have it print its help.
pub(crate) fn print_help(tool: Option<&KokkosTool>) {
    let Some(tool) = tool else {
        return eprintln!("einkorn: no Kokkos tool is loaded; name one in KOKKOS_TOOLS_LIBS");
    };
    if tool.callbacks.print_help.is_none() {
        return eprintln!("einkorn: {} has no help", tool.path);
    }
    let program = tool.settings.remaining_args().first().map(|name| name.to_string_lossy());
    let mut program = c_text(&program.unwrap_or_default(), usize::MAX).into_bytes_with_nul();
    tool.initialize();
    // SAFETY: a terminated string that the library may write to.
    tool.call(tool.callbacks.print_help, |help| unsafe { help(program.as_mut_ptr().cast()) });
    tool.finalize_library();
}
