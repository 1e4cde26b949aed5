//! Reads settings from variables and arguments.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};

use super::device::Ranks;
use super::table::{ENTRIES, Entry};
use super::value::{split_at_equals, trim};
use super::{DeviceMapping, Settings};
use crate::{Error, Result};

/// The variables that are set. One that is blank counts as unset.
pub(super) struct Variables(HashMap<OsString, OsString>);

impl Variables {
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !trim(value).is_empty())
    }
}

impl Settings {
    /// Reads `vars` as the environment and `args` as the command line, whose first item names the program.
    ///
    /// Unlike [`from_env`](Self::from_env), it never exits.
    pub fn from_vars_and_args(
        vars: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
        args: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Self> {
        let vars = Variables(vars.into_iter().map(|(name, value)| (name.into(), value.into())).collect());
        Self::read(&vars, &mut args.into_iter().map(Into::into))
    }

    fn read(vars: &Variables, args: &mut dyn Iterator<Item = OsString>) -> Result<Self> {
        let mut settings = Self { ranks: Ranks::read(vars)?, ..Self::default() };
        settings.read_variables(vars)?;
        settings.read_arguments(args)?;
        let by_rank = settings.get_map_device_id_by() == Some(DeviceMapping::MpiRank);
        if by_rank && settings.get_device_id().is_none() && settings.mpi_local_rank().is_none() {
            let warning = "no launcher gave a local MPI rank to map by, so the first visible device is used";
            settings.warnings.push(warning.to_owned());
        }
        Ok(settings)
    }

    fn read_variables(&mut self, vars: &Variables) -> Result<()> {
        for entry in ENTRIES {
            if let Some(text) = vars.get(entry.variable) {
                self.assign(entry, entry.variable, text)?;
            }
        }
        let Some(old) = vars.get("KOKKOS_PROFILE_LIBRARY") else { return Ok(()) };
        let old = trim(old).to_string_lossy().into_owned();
        match self.values.tools_libs.get_or_insert_with(|| old.clone()) {
            new if *new == old => Ok(()),
            new => Err(Error::Setting {
                name: "KOKKOS_PROFILE_LIBRARY".to_owned(),
                value: old,
                accepted: format!("only the value of KOKKOS_TOOLS_LIBS, {new:?}, when both are set"),
            }),
        }
    }

    fn read_arguments(&mut self, args: &mut dyn Iterator<Item = OsString>) -> Result<()> {
        self.remaining_args.extend(args.next());
        while let Some(arg) = args.next() {
            if arg == "--" {
                self.remaining_args.push(arg);
                self.remaining_args.extend(args);
                break;
            }
            let (name, value) = split_at_equals(&arg);
            let name = trim(name).to_string_lossy().to_ascii_lowercase().replace('_', "-");
            let flag = if name == "--kokkos-tools-library" { "--kokkos-tools-libs" } else { &name };
            if let Some(entry) = ENTRIES.iter().find(|entry| entry.flag() == flag) {
                match value {
                    Some(text) => self.assign(entry, &name, text)?,
                    None if entry.switch => self.assign(entry, &name, "on".as_ref())?,
                    None => {
                        // A forgotten value must not turn the next flag into a directory's name.
                        let next = args.next().filter(|next| !next.as_encoded_bytes().starts_with(b"--"));
                        self.assign(entry, &name, &next.unwrap_or_default())?;
                    }
                }
                if flag == "--kokkos-tools-args" {
                    self.name_the_program_to_tools();
                }
            } else if flag == "--einkorn-help" || flag == "--kokkos-help" {
                self.help = true;
            } else if flag == "--kokkos-tune-internals" {
                self.warnings.push(format!("{flag} has no effect"));
            } else {
                if ["--einkorn", "-einkorn", "--kokkos", "-kokkos"].iter().any(|ours| flag.starts_with(ours))
                {
                    self.warnings.push(format!("{arg:?} is not a setting; --einkorn-help lists them"));
                }
                self.remaining_args.push(arg);
            }
        }
        Ok(())
    }

    fn assign(&mut self, entry: &Entry, name: &str, text: &OsStr) -> Result<()> {
        let trimmed = trim(text);
        let stored = !trimmed.is_empty() && (entry.set)(&mut self.values, trimmed).is_some();
        if stored && (entry.refused)(&self.values).is_none() {
            Ok(())
        } else {
            Err(entry.error(name, &text.to_string_lossy()))
        }
    }

    /// Kokkos drops the flag's outer quotes and puts the program's name in front, but not the variable's.
    fn name_the_program_to_tools(&mut self) {
        if let (Some(words), Some(program)) = (&mut self.values.tools_args, self.remaining_args.first()) {
            let unquoted = words.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(words);
            *words = format!("{} {unquoted}", program.display());
        }
    }
}
