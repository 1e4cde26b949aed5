use std::alloc::Layout;
use std::cell::RefCell;
use std::process::Command;
use std::sync::Arc;

use einkorn_core::backend::Context;
use einkorn_core::settings::BackendChoice;
use einkorn_core::tools::Tool;
use einkorn_core::{Error, HostMemory, MemorySpace};

use super::*;
use crate::{Rayon, Serial};

thread_local! {
    static LOG: RefCell<String> = const { RefCell::new(String::new()) };
}

/// A user's backend that logs `+NAME` and `-NAME`. Backend `S` fails to start, and `F` fails to finalize.
#[derive(Clone, Debug)]
struct Own<const NAME: char>(Serial);

// SAFETY: the memory belongs to a field that never changes.
unsafe impl<const NAME: char> ExecutionSpace for Own<NAME> {
    type Memory = HostMemory;

    fn memory(&self) -> &HostMemory {
        self.0.memory()
    }
}

fn broken(name: char) -> Error {
    Error::Backend { backend: name.to_string(), message: "broken".to_owned() }
}

impl<const NAME: char> Backend for Own<NAME> {
    const NAME: &'static str = "Own";

    fn initialize(context: &Context) -> Result<Self> {
        if NAME == 'S' {
            return Err(broken(NAME));
        }
        LOG.with_borrow_mut(|log| log.extend(['+', NAME]));
        Serial::initialize(context).map(Self)
    }

    fn finalize(&self) -> Result<()> {
        assert!(matches!(self.fence("late"), Err(Error::Finalized { .. })));
        LOG.with_borrow_mut(|log| log.extend(['-', NAME]));
        if NAME == 'F' { Err(broken(NAME)) } else { Ok(()) }
    }
}

fn on_host() -> Settings {
    Settings::new().backend(BackendChoice::Rayon).num_threads(2)
}

#[test]
fn backends_start_once_in_order_and_stop_in_reverse() {
    let builder =
        Runtime::builder(on_host()).backend::<Own<'a'>>().backend::<Own<'b'>>().backend::<Own<'a'>>();
    let runtime = builder.initialize().unwrap();
    runtime.space::<Own<'c'>>().unwrap();
    runtime.space::<Own<'b'>>().unwrap();
    runtime.finalize().unwrap();
    assert_eq!(LOG.take(), "+a+b+c-c-b-a");
}

#[test]
fn a_failed_start_unwinds() {
    let builder =
        Runtime::builder(on_host()).backend::<Own<'a'>>().backend::<Own<'S'>>().backend::<Own<'b'>>();
    assert_eq!(builder.initialize().unwrap_err().to_string(), "S: broken");
    assert_eq!(LOG.take(), "+a-a");
}

#[test]
fn a_failure_to_stop_spares_no_other_backend() {
    let start =
        || Runtime::builder(on_host()).backend::<Own<'a'>>().backend::<Own<'F'>>().initialize().unwrap();
    assert_eq!(start().finalize().unwrap_err().to_string(), "F: broken");
    assert_eq!(LOG.take(), "+a+F-F-a");
    drop(start());
    assert_eq!(LOG.take(), "+a+F-F-a");
}

#[test]
fn a_backend_that_fails_on_demand_leaves_the_runtime_working() {
    let runtime = initialize(on_host()).unwrap();
    assert_eq!(runtime.space::<Own<'S'>>().unwrap_err().to_string(), "S: broken");
    runtime.fence("still open").unwrap();
}

#[test]
fn a_named_backend_beats_the_programs_own_default() {
    let name = |settings| {
        Runtime::builder(settings).default_backend::<Own<'a'>>().initialize().unwrap().default_space().name()
    };
    assert_eq!((name(Settings::new()), name(on_host())), ("Serial", "Rayon"));
}

#[test]
fn the_host_space_follows_the_settings() {
    let rayon = initialize(on_host().num_threads(3)).unwrap();
    let serial = initialize(Settings::new().backend(BackendChoice::Serial)).unwrap();
    assert_eq!((rayon.host_space().name(), rayon.default_space().concurrency()), ("Rayon", 3));
    assert_eq!((serial.host_space().name(), serial.default_space().name()), ("Serial", "Serial"));
    assert_eq!(rayon.space::<Rayon>().unwrap().instance_id(), rayon.host_space().instance_id());
    assert!(rayon.configuration().contains("default space Rayon\nRayon:\n  threads: 3\n"));
    assert!(!serial.configuration().contains("Rayon"));
}

#[test]
fn spaces_and_memory_outlive_their_runtime_and_no_other() {
    let (first, second) = (initialize(on_host()).unwrap(), initialize(on_host()).unwrap());
    let (space, rayon) = (first.default_space(), first.space::<Rayon>().unwrap());
    let kept = space.memory().allocate("kept", Layout::new::<[f64; 10]>()).unwrap();
    first.finalize().unwrap();

    let refused = space.memory().allocate("late", Layout::new::<f64>()).unwrap_err();
    assert_eq!(refused.to_string(), "cannot allocate `late`: the runtime has been finalized");
    assert!(matches!(space.fence("late"), Err(Error::Finalized { .. })));
    assert!(matches!(rayon.partition([1, 1]), Err(Error::Finalized { .. })));
    drop((space, rayon, kept));
    second.default_space().fence("unharmed").unwrap();
}

#[test]
fn tools_hear_the_configuration_and_are_finalized_before_backends() {
    struct Listener;

    impl Tool for Listener {
        fn metadata(&self, key: &str, value: &str) {
            LOG.with_borrow_mut(|log| *log += &format!("[{key}={value}]"));
        }

        fn finalize(&self) -> Result<()> {
            LOG.with_borrow_mut(|log| *log += "-tool");
            Ok(())
        }
    }

    drop(Runtime::builder(on_host().tool(Arc::new(Listener))).backend::<Own<'a'>>().initialize().unwrap());
    let log = LOG.take();
    assert!(log.contains("[default space=Rayon][Rayon threads=2]") && log.ends_with("-tool-a"), "{log}");
}

/// Runs itself again in a process whose environment it controls.
#[test]
fn the_environment_reaches_the_runtime() {
    if std::env::var_os("IS_CHILD_OF_TEST").is_some() {
        return initialize(Settings::from_env().unwrap()).unwrap().finalize().unwrap();
    }
    let run = |disable_warnings| {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "runtime::tests::the_environment_reaches_the_runtime"])
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name.to_string_lossy().ends_with("PATH")))
            .envs([("IS_CHILD_OF_TEST", "1"), ("EINKORN_BACKEND", "Rayon "), ("KOKKOS_NUM_THREADS", "3")])
            .envs([("KOKKOS_PRINT_CONFIGURATION", "yes"), ("KOKKOS_MAP_DEVICE_ID_BY", "mpi_rank")])
            .env("KOKKOS_DISABLE_WARNINGS", disable_warnings)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        assert!(String::from_utf8(output.stdout).unwrap().contains("Rayon:\n  threads: 3\n"));
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(
        run("0"),
        "einkorn: no launcher gave a local MPI rank to map by, so the first visible device is used\n"
    );
    assert_eq!(run("1"), "");
}
