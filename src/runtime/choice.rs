//! Chooses the device backend of the default space.

use einkorn_core::settings::BackendChoice;
use einkorn_core::{DefaultSpace, Error, Result};

use super::started::{Start, Started};

/// The device backends in this build, in order of preference. Each has a feature named after its choice.
pub(super) const DEVICES: &[(BackendChoice, Start)] = &[
    #[cfg(feature = "cuda")]
    (BackendChoice::Cuda, super::started::start::<crate::Cuda>),
    #[cfg(feature = "hip")]
    (BackendChoice::Hip, super::started::start::<crate::Hip>),
    #[cfg(feature = "sim")]
    (BackendChoice::Sim, super::started::start::<crate::Sim>),
];

#[derive(Debug)]
pub(super) enum Outcome {
    Device(DefaultSpace),
    /// The host was asked for, or is all that this build has.
    Host,
    /// No GPU is usable, for the reasons on this line.
    Fallback(String),
}

/// Starts the one of `devices` that the settings ask for, or else the first GPU backend that is usable.
pub(super) fn choose(devices: &[(BackendChoice, Start)], started: &Started) -> Result<Outcome> {
    let settings = started.context().settings();
    let demand = match settings.get_backend() {
        Some(BackendChoice::Serial | BackendChoice::Rayon) => return Ok(Outcome::Host),
        Some(BackendChoice::Gpu) => Some("EINKORN_BACKEND"),
        Some(wanted) => {
            let (_, start) =
                devices.iter().find(|(choice, _)| *choice == wanted).ok_or(Error::Unavailable {
                    backend: wanted.to_string(),
                    reason: format!("it is not compiled in; enable the feature `{wanted}`"),
                })?;
            return start(started).map(Outcome::Device);
        }
        None if settings.get_device_id().is_some() => Some("KOKKOS_DEVICE_ID"),
        None if settings.get_map_device_id_by().is_some() => Some("KOKKOS_MAP_DEVICE_ID_BY"),
        None => None,
    };

    let mut reasons = Vec::new();
    for (_, start) in devices.iter().filter(|(choice, _)| *choice != BackendChoice::Sim) {
        match start(started) {
            Ok(space) => return Ok(Outcome::Device(space)),
            // The backend is there, and the user's choice among its devices is wrong.
            Err(error @ Error::Setting { .. }) => return Err(error),
            Err(error) => reasons.push(error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")),
        }
    }
    let why = match (demand, reasons.is_empty()) {
        (None, true) => return Ok(Outcome::Host),
        (_, true) => "none is compiled in; enable the feature `cuda` or `hip`".to_owned(),
        (_, false) => reasons.join("; "),
    };
    match demand {
        None => Ok(Outcome::Fallback(format!("running on Rayon, because {why}"))),
        Some(setting) => Err(Error::Unavailable {
            backend: "GPU".to_owned(),
            reason: format!("{setting} asks for one, but {why}"),
        }),
    }
}

#[cfg(test)]
mod tests {
    use BackendChoice::{Cuda, Gpu, Hip, Rayon, Sim};
    use einkorn_core::backend::Context;
    use einkorn_core::settings::DeviceMapping;
    use einkorn_core::{ExecutionSpace, Settings};

    use super::super::started::start;
    use super::*;

    const WORKS: Start = start::<einkorn_backend_host::Serial>;
    const ABSENT: Start = |_| Err(Error::Unavailable { backend: "X".into(), reason: "no\n driver".into() });
    const UNTOUCHED: Start = |_| panic!("a backend that was not chosen was started");

    fn outcome(devices: &[(BackendChoice, Start)], settings: Settings) -> String {
        match choose(devices, &Started::new(Context::new(settings).unwrap())) {
            Ok(Outcome::Device(space)) => format!("device {}", space.name()),
            Ok(Outcome::Host) => "host".to_owned(),
            Ok(Outcome::Fallback(why)) => why,
            Err(error) => format!("error: {error}"),
        }
    }

    #[test]
    fn only_the_first_usable_gpu_starts() {
        assert_eq!(outcome(&[(Cuda, WORKS), (Hip, UNTOUCHED)], Settings::new()), "device Serial");
        assert_eq!(outcome(&[(Cuda, ABSENT), (Hip, WORKS)], Settings::new()), "device Serial");
        assert_eq!(outcome(&[(Sim, UNTOUCHED)], Settings::new()), "host");
        assert_eq!(
            outcome(&[(Cuda, UNTOUCHED), (Sim, WORKS)], Settings::new().backend(Sim)),
            "device Serial"
        );
        assert_eq!(outcome(&[(Cuda, UNTOUCHED)], Settings::new().backend(Rayon).device_id(0)), "host");
    }

    #[test]
    fn falling_back_is_explained_on_one_line() {
        let absent = "the X backend is not available: no driver";
        assert_eq!(
            outcome(&[(Cuda, ABSENT), (Hip, ABSENT)], Settings::new()),
            format!("running on Rayon, because {absent}; {absent}")
        );
    }

    #[test]
    fn a_demand_never_falls_back() {
        let demands = [
            ("EINKORN_BACKEND", Settings::new().backend(Gpu)),
            ("KOKKOS_DEVICE_ID", Settings::new().device_id(0)),
            ("KOKKOS_MAP_DEVICE_ID_BY", Settings::new().map_device_id_by(DeviceMapping::Random)),
        ];
        for (name, settings) in demands {
            let refused = format!("error: the GPU backend is not available: {name} asks for one, but");
            assert_eq!(
                outcome(&[(Sim, UNTOUCHED)], settings.clone()),
                format!("{refused} none is compiled in; enable the feature `cuda` or `hip`")
            );
            assert!(outcome(&[(Cuda, ABSENT)], settings).starts_with(&format!("{refused} the X backend")));
        }
        assert!(
            outcome(&[(Cuda, ABSENT), (Hip, UNTOUCHED)], Settings::new().backend(Cuda)).starts_with("error")
        );
        assert_eq!(
            outcome(&[(Cuda, UNTOUCHED)], Settings::new().backend(Hip)),
            "error: the hip backend is not available: it is not compiled in; enable the feature `hip`"
        );
    }

    #[test]
    fn a_wrong_choice_of_device_is_an_error() {
        let one_device: Start = |started| started.context().settings().choose_device(1).and(WORKS(started));
        let refused = outcome(&[(Cuda, one_device), (Hip, UNTOUCHED)], Settings::new().visible_devices([2]));
        assert!(refused.starts_with("error: KOKKOS_VISIBLE_DEVICES"), "{refused}");
    }
}
