//! Divides threads by weight.

use einkorn_core::{Error, Result};

/// How many of `threads` threads each weight gets. Each gets one; the sizes add up to `threads` if they can.
pub(crate) fn shares(threads: usize, weights: &[f64]) -> Result<Vec<usize>> {
    if weights.is_empty() || !weights.iter().all(|weight| weight.is_finite() && *weight > 0.0) {
        return Err(Error::Setting {
            name: "the list of weights for Rayon::partition".to_owned(),
            value: format!("{weights:?}"),
            accepted: "one or more finite numbers above 0".to_owned(),
        });
    }
    // Sainte-Laguë's method: each further thread goes to the share that is most short of its due.
    let mut sizes = vec![1; weights.len()];
    for _ in weights.len()..threads {
        let claim = |share: usize| weights[share] / (sizes[share] as f64 + 0.5);
        let neediest =
            (1..weights.len()).fold(0, |best, next| if claim(next) > claim(best) { next } else { best });
        sizes[neediest] += 1;
    }
    Ok(sizes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_follow_the_weights_and_none_is_empty() {
        assert_eq!(shares(8, &[1.0, 3.0]).unwrap(), [2, 6]);
        assert_eq!(shares(7, &[1.0, 1.0, 1.0]).unwrap(), [3, 2, 2]);
        assert_eq!(shares(4, &[1e-300, f64::MAX]).unwrap(), [1, 3]);
        assert_eq!(shares(2, &[1.0, 1.0, 1.0]).unwrap(), [1, 1, 1]);
    }

    #[test]
    fn bad_weights_are_refused() {
        for weights in [&[][..], &[0.0], &[1.0, -1.0], &[f64::NAN], &[f64::INFINITY]] {
            assert!(shares(4, weights).unwrap_err().to_string().contains(&format!("{weights:?}")));
        }
    }
}
