//! Checks `src/abi.rs` against the bindings that `cubecl-hip-sys` generated from each release's headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn bindings_folder() -> PathBuf {
    let metadata = run(Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]));
    let metadata: serde_json::Value = serde_json::from_slice(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let package = packages.iter().find(|package| package["name"] == "cubecl-hip-sys").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src").join("bindings")
}

#[test]
#[ignore = "needs the crate registry"]
fn published_bindings_of_rocm_6_and_7_agree_with_ours() {
    let out = tempfile::tempdir().unwrap();
    let assertions = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/published/assertions.rs");
    let mut checked = Vec::new();
    for entry in fs::read_dir(bindings_folder()).unwrap() {
        let bindings = entry.unwrap().path();
        let text = fs::read_to_string(&bindings).unwrap();
        let Some((_, rest)) = text.split_once("pub const HIP_VERSION_MAJOR: u32 = ") else { continue };
        let major = rest.split(';').next().unwrap().to_owned();
        run(Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
            .args(["--edition=2021", "--crate-type=lib", "--emit=metadata", "-Awarnings"])
            .arg(format!("--cfg=rocm{major}"))
            .arg("--out-dir")
            .args([out.path(), &assertions])
            .env("BINDINGS", &bindings));
        checked.push(major);
    }
    assert!(checked.contains(&"6".into()) && checked.contains(&"7".into()), "{checked:?}");
}
