#[cfg(not(feature = "hwloc"))]
#[test]
fn binding_names_the_feature_that_it_needs() {
    use einkorn_core::{Settings, settings::Binding};
    assert_eq!(
        crate::start(Settings::new().bind(Binding::Spread)).unwrap_err().to_string(),
        r#"EINKORN_BIND is "spread", but it accepts only none in this build; enable the feature `hwloc` to bind threads"#
    );
}

#[cfg(all(feature = "hwloc", target_os = "linux"))]
mod with_hwloc {
    use einkorn_core::settings::Binding;
    use einkorn_core::{ExecutionSpace, Settings};

    use crate::{on_each_thread, start};

    /// The CPUs that the kernel lets this thread use.
    fn own_cpus() -> Vec<usize> {
        // SAFETY: a set of zeros is empty, and the calls stay within its size.
        unsafe {
            let mut set = std::mem::zeroed();
            assert_eq!(libc::sched_getaffinity(0, size_of_val(&set), &mut set), 0);
            (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
        }
    }

    /// Does to this thread what a launcher does to a process.
    fn confine(cpu: usize) {
        // SAFETY: as in `own_cpus`.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::CPU_SET(cpu, &mut set);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
        }
    }

    #[test]
    fn workers_are_bound_apart_and_the_caller_stays_free() {
        let allowed = own_cpus();
        for binding in [Binding::Spread, Binding::Close] {
            let space = start(Settings::new().bind(binding).num_threads(allowed.len())).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(20));
            let sets = on_each_thread(&space, own_cpus);
            assert_eq!(sets[0], allowed);
            let mut bound = sets[1..].concat();
            assert_eq!(bound.len(), allowed.len() - 1);
            bound.sort_unstable();
            bound.dedup();
            assert_eq!(bound.len(), allowed.len() - 1);
            assert!(space.configuration().contains(&format!("binding: {binding}, on CPUs")));
        }
    }

    #[test]
    fn binding_stays_inside_the_launchers_set() {
        let last = *own_cpus().last().unwrap();
        let confined = std::thread::spawn(move || {
            confine(last);
            on_each_thread(&start(Settings::new().bind(Binding::Spread).num_threads(3)).unwrap(), own_cpus)
        });
        assert_eq!(confined.join().unwrap(), [[last]; 3]);
    }

    #[test]
    fn partitions_keep_the_cpus_of_their_share() {
        let space = start(Settings::new().bind(Binding::Close).num_threads(4)).unwrap();
        let whole = on_each_thread(&space, own_cpus);
        let parts = space.partition([1, 1]).unwrap();
        assert_eq!(on_each_thread(&parts[0], own_cpus)[1], whole[1]);
        assert_eq!(on_each_thread(&parts[1], own_cpus)[1], whole[3]);
    }

    #[test]
    fn the_configuration_shows_the_topology() {
        assert!(crate::rayon(1).configuration().contains("topology: packages "));
    }
}
