//! The Kokkos Tools loader, against a tool written in C.

use einkorn_core::tools::{Buffer, Pattern};
use einkorn_core::{ExecutionSpace, Settings};

use crate::libraries::{Built, is_child, run_again};
use crate::rig::{AWKWARD, Rig};

const START: [&str; 3] = ["init 0 20240906 0 0", "settings 1 1", "interface 1 1"];

fn build(defines: &[&str]) -> Built {
    Built::new("kokkos_tool.c", "a tool.so", defines)
}

fn start(tool: &Built) -> Rig {
    let rig = Rig::new(Settings::new().tools_libs(&tool.path));
    assert_eq!(tool.take_log(), START);
    rig
}

/// The log on one line, with each global fence of the tool's as `F`.
fn with_fences(tool: &Built, rig: &Rig) -> String {
    let fence = |id: u32| format!("fence (tool) {id:08x}, fenced {id:08x}");
    tool.take_log()
        .join(", ")
        .replace(&format!("{}, {}", fence(rig.host.instance_id()), fence(0x0306_0002)), "F")
}

#[test]
fn every_event_arrives_with_its_arguments() {
    let tool = build(&["NO_FENCES"]);
    let rig = start(&tool);
    let host = rig.host.instance_id();
    let region = rig.host.region("solve");
    let view = rig.allocate("u", 80);
    let address = view.address();
    drop((rig.allocate("empty", 0), view));
    rig.on_host("outer", || rig.on_device("dot", Pattern::Reduce, 1));
    rig.on_device("offsets", Pattern::Scan, 1);
    rig.host.fence("done").unwrap();
    rig.transfer("m", true);
    rig.tools().managed_modified(&Buffer::new("Host", "m", 0x1000, 8));
    rig.tools()
        .copy(&Buffer::new("Sim", "a", 16, 8), &Buffer::new("CudaUVM", "b", 32, 8), || Ok(()))
        .unwrap();
    rig.host.section("io").start();
    rig.host.mark("converged");
    rig.host.metadata("mesh", "");
    rig.tools().finalize().unwrap();
    drop(region);
    let expected = format!(
        "push solve|allocate Host u {address:p} 80|free Host u {address:p} 80|\
         begin for outer {host:08x}|begin reduce dot 03060002|end reduce 2|end for 1|\
         begin scan offsets 03060002|end scan 3|fence done {host:08x}|fenced {host:08x}|\
         copy HIP m 0x2000 <- Host m 0x1000 1024|copied|sync m 0x2000 1|modify m 0x1000 0|\
         copy Cuda (Sim) a 0x10 <- CudaUVM b 0x20 8|copied|\
         section io|start 77|stop 77|destroy 77|mark converged|metadata mesh=|pop|finalize"
    );
    assert_eq!(tool.take_log().join("|"), expected);
}

#[test]
fn fences_are_negotiated() {
    let cases: [(&[&str], &str); 4] = [
        (&[], "F, push r, F, begin for k 03060002, F, end for 1, F, pop"),
        (&["KERNELS_ONLY"], "F, begin for k 03060002, F, end for 1"),
        (&["NO_FENCES"], "push r, begin for k 03060002, end for 1, pop"),
        (&["NO_FENCES", "OWN_FENCES"], "push r, begin for k 03060002, F, end for 1, pop"),
    ];
    for (defines, expected) in cases {
        let tool = build(defines);
        let rig = start(&tool);
        let region = rig.host.region("r");
        rig.on_device("k", Pattern::For, 1);
        drop(region);
        assert_eq!(with_fences(&tool, &rig), expected);
    }
}

#[test]
fn labels_with_any_bytes_arrive_as_text() {
    let tool = build(&["NO_FENCES"]);
    let rig = start(&tool);
    let long = "é".repeat(1000);
    let arrives = ["(unlabelled)", "nul\\0inside", AWKWARD[2], AWKWARD[3], AWKWARD[4], &long];
    for (label, expected) in AWKWARD.into_iter().chain([&*long]).zip(arrives) {
        rig.every_event(label);
        let log = tool.take_log();
        assert!(log.contains(&format!("begin scan {expected} 03060002")), "{log:?}");
        assert_eq!(log[0], format!("push {}", &expected[..expected.len().min(254)]));
    }
}

#[test]
fn kernels_from_several_threads_take_turns() {
    let tool = build(&["OWN_FENCES"]);
    let rig = start(&tool);
    // A work item that allocates must not wait for the turn of the kernel that it belongs to.
    let item = || std::thread::scope(|scope| drop(scope.spawn(|| rig.allocate("v", 8))));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..10 {
                    let _region = rig.host.region("r");
                    rig.on_host("k", item);
                }
            });
        }
    });
    let log = tool.take_log();
    let mut nesting =
        log.iter().filter(|line| ["begin", "end", "push", "pop"].iter().any(|at| line.starts_with(at)));
    let mut kernels = 0;
    while nesting.any(|line| line.starts_with("begin")) {
        kernels += 1;
        assert_eq!(nesting.next().unwrap(), &format!("end for {kernels}"));
    }
    assert_eq!(kernels, 40);
}

#[test]
fn runtimes_share_one_initialization() {
    let tool = build(&["NO_FENCES", "KERNELS_ONLY"]);
    let first = start(&tool);
    let respelled = format!(" {}/./a tool.so ;", tool.directory.path().display());
    let second = Rig::new(Settings::new().tools_libs(respelled));
    drop(first);
    second.on_device("k", Pattern::For, 1);
    drop(second);
    assert_eq!(tool.take_log(), ["begin for k 03060002", "end for 1", "finalize"]);
    drop(start(&tool));
    assert_eq!(tool.take_log(), ["finalize"]);
}

#[test]
fn arguments_come_from_the_flag_or_the_variable() {
    let tool = build(&[]);
    let arguments = |variable: &str, flags: &[&str]| {
        let library = format!("--kokkos-tools-libs={}", tool.path);
        let args = ["solver", &library].into_iter().chain(flags.iter().copied());
        drop(Rig::new(Settings::from_vars_and_args([("KOKKOS_TOOLS_ARGS", variable)], args).unwrap()));
        tool.take_log().iter().filter_map(|line| line.strip_prefix("argument ")).collect::<Vec<_>>().join("|")
    };
    assert_eq!(arguments(" -a \t 1", &[]), "-a|1");
    assert_eq!(arguments("-a", &["--kokkos-tools-args=\"-b 2\""]), "solver|-b|2");
    assert_eq!(arguments("", &[]), "");
}

#[test]
fn a_library_that_cannot_be_used_is_an_error_with_its_path_and_the_reason() {
    let (unresolved, not_a_tool) = (build(&["UNRESOLVED"]), build(&["NOT_A_TOOL"]));
    let missing = format!("{}.missing", unresolved.path);
    let cases = [
        (&*missing, "No such file"),
        (&*unresolved.path, "defined_nowhere"),
        (&*not_a_tool.path, "exports no kokkosp_ function"),
        ("nul\0inside", "cannot load it"),
    ];
    for (path, reason) in cases {
        let error = Rig::try_new(Settings::new().tools_libs(path)).err().unwrap().to_string();
        assert!(error.starts_with(&format!("tool `{path}`: ")) && error.contains(reason), "{error}");
    }
    for nothing in ["", " ", ";ignored.so"] {
        assert!(!Rig::new(Settings::new().tools_libs(nothing)).tools().any());
    }
}

#[test]
fn only_the_first_library_is_opened_and_it_may_start_the_next() {
    if is_child() {
        let settings = Settings::from_vars_and_args(std::env::vars_os(), ["solver"]).unwrap();
        let context = einkorn_core::backend::Context::new(einkorn_tools_profiling::attach(settings).unwrap());
        return context.unwrap().finalize().unwrap();
    }
    let (chains, does_not, last) = (build(&["CHAINS"]), build(&[]), build(&[]));
    let run = |first: &Built| {
        let output = run_again(&[("KOKKOS_TOOLS_LIBS", &format!("{};{}", first.path, last.path))]);
        assert!(output.status.success(), "{output:?}");
        assert_eq!(first.take_log()[..3], START);
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(run(&chains), "");
    assert_eq!(last.take_log(), ["init 1 20240906 0 0"]);
    assert!(run(&does_not).starts_with(&format!("einkorn: {} was not loaded", last.path)));
    assert!(last.take_log().is_empty());
}

#[test]
fn help_is_printed_and_the_program_exits() {
    if is_child() {
        Rig::new(
            Settings::from_vars_and_args(std::env::vars_os(), ["solver", "--kokkos-tools-help"]).unwrap(),
        );
        panic!("the program went on");
    }
    let tool = build(&[]);
    assert!(run_again(&[("KOKKOS_TOOLS_LIBS", &tool.path)]).status.success());
    assert_eq!(tool.take_log()[3..], ["help solver", "finalize"]);
    let without = run_again(&[]);
    assert!(
        without.status.success() && without.stderr.starts_with(b"einkorn: no Kokkos tool"),
        "{without:?}"
    );
}
