#!/usr/bin/env python3
"""Times the build of 100 kernels of 50 lines each, beside the same closures without `kernel!`.

It generates the two crates under `target/build-time`, and reports the CPU time of cargo and all that it starts.
"""

import os
import random
import resource
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target" / "build-time"
KERNELS, LINES, RUNS = 100, 50, 7


def body(rng: random.Random) -> str:
    """The lines of a stencil code: loads, arithmetic, maths, branches, a helper and short loops."""
    lines, names = ["let mut sum = x[i];"], ["a", "sum"]
    while len(lines) < LINES - 5:
        p, q, r = (rng.choice(names) for _ in range(3))
        name, constant = f"t{len(names)}", f"{rng.uniform(0.1, 9):.2f}"
        choices = [
            [f"let {name} = {constant} * (x[i + 1] - x[i - 1]) + {p};"],
            [f"let {name} = {p} * {q} - {r} / {constant};"],
            [f"let {name} = z[i] * {p} + {q};"],
            [f"let {name} = ({p} * {p} + {q} * {q}).sqrt().max({constant});"],
            [f"let {name} = limit({p}, {q});"],
            [f"let {name} = if {p} > {q} {{", f"    {p} - {r}", "} else {", f"    {constant} * {q}", "};"],
            [f"let mut {name} = {p};", "for k in 0..4 {", f"    {name} += z[i + k] * {q};", "}"],
            [f"let {name} = {p} + {q};", f"sum += {name} * {r};"],
        ]
        lines += rng.choice(choices)
        names.append(name)
    while len(lines) < LINES - 1:
        lines.append(f"sum += {rng.choice(names)};")
    return "\n        ".join([*lines, "y[i] = sum;"])


def source(with_macro: bool, edit: int) -> str:
    """The crate's text. `edit` is a number in the middle kernel."""
    rng = random.Random(1)
    text = "#![allow(unused)]\nuse einkorn::{DefaultSpace, Result, prelude::*};\n\n"
    text += "#[device]\n" * with_macro + "fn limit(a: f64, b: f64) -> f64 { if a * b > 0.0 { a } else { 0.0 } }\n"
    for number in range(KERNELS):
        closure = f"|i| {{\n        {body(rng)}\n    }}"
        if number == KERNELS // 2:
            closure = closure.replace("y[i] = sum;", f"y[i] = sum + {edit}.0;")
        if with_macro:
            array, call = "View<f64, 1>", f'space.parallel_for("k{number}", 1..n, kernel!({closure}))'
        else:
            array, call = "[f64]", f"(1..n).for_each({closure});\n    Ok(())"
        parameters = f"space: &DefaultSpace, n: usize, a: f64, x: &{array}, z: &{array}, y: &mut {array}"
        text += f"\npub fn k{number}({parameters}) -> Result<()> {{\n    {call}\n}}\n"
    return text


def cpu_seconds(package: str, command: str, edit: int, incremental: bool) -> float:
    """Edits the package, and times a cargo command on it."""
    (WORK / package / "src" / "lib.rs").write_text(source(package == "kernels", edit))
    if not incremental:
        for cache in (WORK / "target" / "debug" / "incremental").glob(f"{package}-*"):
            shutil.rmtree(cache)
    environment = {**os.environ, "CARGO_TARGET_DIR": str(WORK / "target"), "CARGO_INCREMENTAL": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["cargo", command, "--quiet", "--package", package], cwd=WORK, env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    packages = ["closures", "kernels"]
    for package in packages:
        (WORK / package / "src").mkdir(parents=True, exist_ok=True)
        (WORK / package / "src" / "lib.rs").touch()
        manifest = f'[package]\nname = "{package}"\nedition = "2024"\n[dependencies]\neinkorn.path = "../../.."\n'
        (WORK / package / "Cargo.toml").write_text(manifest)
    (WORK / "Cargo.toml").write_text('[workspace]\nresolver = "3"\nmembers = ["closures", "kernels"]\n')
    shutil.copy(ROOT / "Cargo.lock", WORK)
    print("| CPU seconds | Closures | Kernels | Ratio |\n|---|---|---|---|")
    for command in ["check", "build"]:
        # This builds the dependencies, which are not counted.
        cpu_seconds("closures", command, 0, True)
        for incremental, runs in [(False, 1), (True, RUNS)]:
            plain, marked = (
                min(cpu_seconds(package, command, 1 + incremental + run, incremental) for run in range(runs))
                for package in packages
            )
            state = "after editing one kernel" if incremental else "from nothing"
            print(f"| `cargo {command}`, {state} | {plain:.2f} | {marked:.2f} | {marked / plain:.1f} |", flush=True)


if __name__ == "__main__":
    main()
