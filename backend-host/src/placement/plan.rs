//! Gives each thread a CPU.

use einkorn_core::settings::Binding;

/// The CPU of each of `threads` threads, given the CPUs of each core. There is a core, and none is empty.
///
/// No core takes a second thread while another has none, and no CPU while another has none. Threads with
/// neighbouring numbers, which work on neighbouring data, are neighbours in the machine.
pub(super) fn plan(binding: Binding, cores: &[Vec<u32>], threads: usize) -> Vec<u32> {
    let deepest = cores.iter().map(Vec::len).max().unwrap_or(1);
    let mut places = Vec::with_capacity(threads);
    for sibling in (0..deepest).cycle() {
        let open: Vec<usize> = (0..cores.len()).filter(|&core| sibling < cores[core].len()).collect();
        let taken = open.len().min(threads - places.len());
        let pick = |k: usize| if binding == Binding::Spread { k * open.len() / taken } else { k };
        places.extend((0..taken).map(|k| (open[pick(k)], sibling)));
        if places.len() == threads {
            break;
        }
    }
    places.sort_unstable();
    places.into_iter().map(|(core, sibling)| cores[core][sibling]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cores_fill_before_their_siblings() {
        let cores: Vec<Vec<u32>> = (0..4).map(|core| vec![core, core + 4]).collect();
        assert_eq!(plan(Binding::Close, &cores, 2), [0, 1]);
        assert_eq!(plan(Binding::Spread, &cores, 2), [0, 2]);
        assert_eq!(plan(Binding::Close, &cores, 6), [0, 4, 1, 5, 2, 3]);
        assert_eq!(plan(Binding::Spread, &cores, 6), [0, 4, 1, 2, 6, 3]);
        assert_eq!(plan(Binding::Spread, &cores, 8), [0, 4, 1, 5, 2, 6, 3, 7]);
    }

    #[test]
    fn uneven_cores_and_spare_threads_stay_inside_the_set() {
        let cores = [vec![2, 3], vec![9]];
        assert_eq!(plan(Binding::Spread, &cores, 3), [2, 3, 9]);
        assert_eq!(plan(Binding::Close, &cores, 5), [2, 2, 3, 9, 9]);
    }
}
