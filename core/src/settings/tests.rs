use std::path::Path;

use super::table::ENTRIES;
use super::*;
use crate::backend::Context;

fn read(vars: &[(&str, &str)], flags: &[&str]) -> Result<Settings> {
    Settings::from_vars_and_args(vars.iter().copied(), ["program"].iter().chain(flags))
}

fn refusal(vars: &[(&str, &str)], flags: &[&str]) -> String {
    read(vars, flags).unwrap_err().to_string()
}

#[test]
fn defaults() {
    let settings = read(&[("EINKORN_BACKEND", " "), ("KOKKOS_NUM_THREADS", "")], &[]).unwrap();
    assert_eq!((settings.get_backend(), settings.get_num_threads()), (None, None));
    assert_eq!((settings.get_bind(), settings.get_sim_warp()), (Binding::None, 32));
    assert_eq!(settings.get_gpu_mem_strategy(), MemoryStrategy::ArrayOnDevice);
    assert!(settings.get_gpu_pool() && !settings.get_reproducible() && settings.get_profile().is_empty());
    assert!(settings.warnings().is_empty());
}

#[test]
fn the_builder_beats_the_last_flag_which_beats_the_variable() {
    let vars = [("KOKKOS_NUM_THREADS", "2")];
    assert_eq!(read(&vars, &[]).unwrap().get_num_threads(), Some(2));
    let settings = read(&vars, &["--kokkos-num-threads=3", "--kokkos-num-threads", "4"]).unwrap();
    assert_eq!(settings.get_num_threads(), Some(4));
    assert_eq!(settings.num_threads(5).get_num_threads(), Some(5));
}

#[test]
fn case_and_spaces_do_not_matter() {
    let vars = [
        ("EINKORN_BACKEND", " CUDA\r\n"),
        ("EINKORN_PROFILE", "Summary , TRACE,"),
        ("KOKKOS_VISIBLE_DEVICES", " 3, 1 "),
        ("EINKORN_GPU_MEM_STRATEGY", "Unified-Memory"),
        ("EINKORN_CACHE_DIR", " /My Cache "),
    ];
    let flags = ["--Einkorn-Bind= Spread", "--einkorn-gpu-pool=OFF", "--einkorn-reproducible", "input"];
    let settings = read(&vars, &flags).unwrap();
    assert_eq!(settings.get_backend(), Some(BackendChoice::Cuda));
    assert_eq!(settings.get_profile(), [Profile::Summary, Profile::Trace]);
    assert_eq!(settings.get_visible_devices(), Some(&[3, 1][..]));
    assert_eq!(settings.get_gpu_mem_strategy(), MemoryStrategy::UnifiedMemory);
    assert_eq!(settings.get_cache_dir(), Some(Path::new("/My Cache")));
    assert_eq!(settings.get_bind(), Binding::Spread);
    assert!(!settings.get_gpu_pool() && settings.get_reproducible());
    assert_eq!(settings.remaining_args(), ["program", "input"]);
}

#[test]
fn a_bad_value_names_the_setting_the_value_and_what_is_accepted() {
    assert_eq!(
        refusal(&[("EINKORN_BACKEND", "metal")], &["--einkorn-backend=serial"]),
        r#"EINKORN_BACKEND is "metal", but it accepts serial, rayon, cuda, hip, sim or gpu"#
    );
    let bad = [
        ("--kokkos-num-threads", "0"),
        ("--kokkos-num-threads", "4abc"),
        ("--kokkos-num-threads", "99999999999999999999"),
        ("--kokkos-device-id", "-1"),
        ("--kokkos-visible-devices", ","),
        ("--einkorn-sim-warp", "48"),
        ("--einkorn-profile", "summary,flame"),
        ("--einkorn-gpu-pool", "maybe"),
        ("--einkorn-cache-dir", ""),
    ];
    for (flag, value) in bad {
        let message = refusal(&[], &[&format!("{flag}={value}")]);
        assert!(message.starts_with(&format!("{flag} is {value:?}, but it accepts ")), "{message}");
    }
    let forgotten = refusal(&[], &["--einkorn-cache-dir", "--verbose"]);
    assert_eq!(forgotten, r#"--einkorn-cache-dir is "", but it accepts a directory"#);
    assert!(refusal(&[("SLURM_LOCALID", "x")], &[]).starts_with("SLURM_LOCALID is \"x\""));
}

#[test]
fn a_bad_value_from_the_builder_is_refused_at_start() {
    let error = Context::new(Settings::new().sim_warp(48)).err().unwrap();
    assert_eq!(error.to_string(), r#"Settings::sim_warp is "48", but it accepts 32 or 64"#);
}

#[test]
fn other_arguments_are_handed_back() {
    let flags = ["-v", "--kokkos-device-id=1", "--kokkos-typo", "--help", "--", "--einkorn-backend=hip"];
    let settings = read(&[], &flags).unwrap();
    let expected = ["program", "-v", "--kokkos-typo", "--help", "--", "--einkorn-backend=hip"];
    assert_eq!(settings.remaining_args(), expected);
    assert_eq!((settings.get_device_id(), settings.get_backend(), settings.help), (Some(1), None, false));
    assert_eq!(settings.warnings(), [r#""--kokkos-typo" is not a setting; --einkorn-help lists them"#]);
    assert!(read(&[], &["--kokkos-help"]).unwrap().help);
}

#[cfg(unix)]
#[test]
fn text_that_is_not_utf8_survives() {
    use std::os::unix::ffi::OsStringExt;
    let text = |bytes: &[u8]| OsString::from_vec(bytes.to_vec());
    let args = [text(b"\xff"), text(b"caf\xe9=1"), text(b"--einkorn-cache-dir=/a=\xe9")];
    let settings = Settings::from_vars_and_args([(text(b"\xfe"), text(b"\xfd"))], args.clone()).unwrap();
    assert_eq!(settings.remaining_args(), &args[..2]);
    assert_eq!(settings.get_cache_dir().unwrap(), text(b"/a=\xe9"));
}

#[test]
fn tool_settings_follow_kokkos() {
    let vars = [("KOKKOS_TOOLS_ARGS", "a b"), ("KOKKOS_PROFILE_LIBRARY", "old.so")];
    let settings = read(&vars, &[]).unwrap();
    assert_eq!((settings.get_tools_args(), settings.get_tools_libs()), (Some("a b"), Some("old.so")));
    let settings = read(&vars, &[r#"--kokkos-tools-args="-x Y""#, "--kokkos-tools-library=New.so"]).unwrap();
    assert_eq!(
        (settings.get_tools_args(), settings.get_tools_libs()),
        (Some("program -x Y"), Some("New.so"))
    );
    let both = [("KOKKOS_PROFILE_LIBRARY", "old.so"), ("KOKKOS_TOOLS_LIBS", "new.so")];
    assert!(refusal(&both, &[]).contains("when both are set"));
}

#[test]
fn devices_are_chosen_as_in_kokkos() {
    let choose = |vars: &[(&str, &str)], flags: &[&str]| read(vars, flags).unwrap().choose_device(4);
    let visible = ("KOKKOS_VISIBLE_DEVICES", "3,1");
    assert_eq!(choose(&[], &[]).unwrap(), 0);
    assert_eq!(choose(&[visible], &[]).unwrap(), 3);
    assert_eq!(choose(&[("SLURM_LOCALID", "6")], &[]).unwrap(), 2);
    assert_eq!(choose(&[visible, ("SLURM_LOCALID", "0"), ("MPI_LOCALRANKID", "3")], &[]).unwrap(), 1);
    let id = [visible, ("KOKKOS_DEVICE_ID", "1"), ("SLURM_LOCALID", "0")];
    assert_eq!(choose(&id, &["--kokkos-map-device-id-by=mpi_rank"]).unwrap(), 1);
    assert!([3, 1].contains(&choose(&[visible], &["--kokkos-map-device-id-by=random"]).unwrap()));
    assert_eq!(
        choose(&[visible], &["--kokkos-device-id=2"]).unwrap_err().to_string(),
        r#"KOKKOS_DEVICE_ID is "2", but it accepts an index below 2, the number of visible devices"#
    );
    let too_large = choose(&[("KOKKOS_VISIBLE_DEVICES", "0,4")], &[]).unwrap_err();
    assert!(too_large.to_string().starts_with(r#"KOKKOS_VISIBLE_DEVICES is "0,4""#));
    assert!(matches!(Settings::new().choose_device(0), Err(crate::Error::Unavailable { .. })));
    assert_eq!(read(&[], &["--kokkos-map-device-id-by=mpi_rank"]).unwrap().warnings().len(), 1);
}

#[test]
fn ranks_come_from_the_launcher() {
    let settings = read(&[("SLURM_PROCID", "0"), ("PMI_RANK", "9"), ("PMI_LOCAL_RANK", "1")], &[]).unwrap();
    assert_eq!((settings.mpi_rank(), settings.mpi_local_rank()), (Some(9), Some(1)));
    assert_eq!(Settings::new().mpi_rank(), None);
}

#[test]
fn the_help_and_the_manual_list_every_setting() {
    let (help, manual) = (Settings::help(), include_str!("../../../docs/settings.md"));
    for entry in ENTRIES {
        assert!(help.contains(&entry.flag()), "{}", entry.variable);
        assert!(manual.contains(&format!("| `{}` |", entry.variable)), "{}", entry.variable);
    }
}
