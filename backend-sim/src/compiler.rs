//! Compiling device code with the system's C++ compiler, into a shared object.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

use einkorn_backend_gpu::driver::{CompileOptions, Compiler, DriverError, DriverResult};

use crate::{Monitor, Sanitizer, SimOptions};

const FLAGS: &[&str] = &[
    "-std=c++17",
    "-pipe",
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    "-nostdinc",
    "-nostdlib",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-fno-stack-protector",
    // A large frame must not step over the guard page of a fiber's stack.
    "-fstack-clash-protection",
    // As on a GPU, the optimiser may assume that types do not alias and that signed integers do not wrap.
    "-fstrict-aliasing",
    "-fno-wrapv",
    // Results are the host's, bit for bit: nothing is fused, and libm computes what the compiler might fold.
    "-ffp-contract=off",
    "-fno-builtin",
];

/// Exactly the checks that `dialect.h` has handlers for.
const SANITIZE: &[&str] = &[
    "-DEK_SANITIZE",
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,bounds,float-cast-overflow,bool,enum,\
     null,alignment,pointer-overflow,builtin,unreachable,return",
    "-fno-sanitize-recover=all",
];

pub(crate) struct SystemCompiler {
    /// The program and any arguments that the user gave it. Never empty.
    command: Vec<String>,
    version: String,
    sanitize: bool,
    optimize: bool,
    monitor: Monitor,
}

impl SystemCompiler {
    /// Finds the compiler and checks that it runs.
    pub(crate) fn new(options: &SimOptions, monitor: Monitor) -> DriverResult<Self> {
        let named = options.compiler.clone().or_else(|| env::var("CXX").ok()).unwrap_or_default();
        let command: Vec<String> = match named.trim() {
            "" => vec!["c++".into()],
            path if Path::new(path).is_file() => vec![path.into()],
            words => words.split_whitespace().map(String::from).collect(),
        };
        let mut compiler = Self {
            command,
            version: String::new(),
            sanitize: options.sanitizer != Sanitizer::Off,
            optimize: options.optimize,
            monitor,
        };
        let output = compiler.command().arg("--version").output().map_err(|error| compiler.missing(error))?;
        if !output.status.success() {
            return Err(compiler.missing(format!("`--version` ended with {}", output.status)));
        }
        compiler.version = String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or("").to_owned();
        Ok(compiler)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).stdin(Stdio::null());
        command
    }

    fn missing(&self, cause: impl std::fmt::Display) -> DriverError {
        DriverError::Unavailable(format!(
            "the simulator needs a C++17 compiler, and `{}` cannot be run: {cause}. Install GCC or Clang \
             (`apt install g++`, `dnf install gcc-c++`), or name one in CXX",
            self.command.join(" ")
        ))
    }

    fn flags(&self, optimize: bool) -> Vec<&'static str> {
        let level = if self.optimize && optimize { "-O2" } else { "-O0" };
        [&[level][..], FLAGS, if self.sanitize { SANITIZE } else { &[] }].concat()
    }
}

impl Compiler for SystemCompiler {
    fn identity(&self) -> String {
        let (command, flags) = (self.command.join(" "), self.flags(true).join(" "));
        format!("sim {}-{} {command} ({}) {flags}", env::consts::ARCH, env::consts::OS, self.version)
    }

    fn dialect(&self) -> &str {
        include_str!("dialect.h")
    }

    fn compile(&self, source: &str, options: CompileOptions) -> DriverResult<Vec<u8>> {
        self.monitor.call()?;
        let files = |error: io::Error| DriverError::Call {
            call: "compile",
            message: format!("cannot use a temporary file in {}: {error}", env::temp_dir().display()),
        };
        let folder = tempfile::Builder::new().prefix("einkorn-sim-").tempdir().map_err(files)?;
        let (input, image) = (folder.path().join("kernel.cpp"), folder.path().join("kernel.so"));
        fs::write(&input, source).map_err(files)?;
        let mut command = self.command();
        command.args(self.flags(options.optimize)).arg(&input).arg("-o").arg(&image).arg("-lm");
        let output = command.output().map_err(|error| self.missing(error))?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            let log = log.replace(&*input.to_string_lossy(), "kernel.cpp");
            return Err(DriverError::Compile(format!(
                "{log}{} ended with {}",
                self.command[0], output.status
            )));
        }
        self.monitor.count(|counters| counters.compilations += 1);
        fs::read(&image).map_err(files)
    }
}
