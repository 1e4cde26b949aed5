//! Sod's shock tube and its exact solution: a rarefaction to the left, and a contact and a shock to the right.

use crate::gas::GAMMA;

/// The density, the velocity and the pressure on either side of the diaphragm.
pub const LEFT: [f64; 3] = [1.0, 0.0, 1.0];
pub const RIGHT: [f64; 3] = [0.125, 0.0, 0.1];

/// The same three at a point that moves away from the diaphragm at `speed`.
pub fn exact(speed: f64) -> [f64; 3] {
    let (sound, mu) = ((GAMMA * LEFT[2] / LEFT[0]).sqrt(), (GAMMA - 1.0) / (GAMMA + 1.0));
    // The velocity behind each wave, if the pressure there is `p`. The two agree at the contact.
    let expanded =
        |p: f64| 2.0 * sound / (GAMMA - 1.0) * (1.0 - (p / LEFT[2]).powf((GAMMA - 1.0) / (2.0 * GAMMA)));
    let shocked = |p: f64| (p - RIGHT[2]) * ((1.0 - mu) / (RIGHT[0] * (p + mu * RIGHT[2]))).sqrt();
    let (mut low, mut high) = (RIGHT[2], LEFT[2]);
    for _ in 0..60 {
        let middle = 0.5 * (low + high);
        if shocked(middle) < expanded(middle) { low = middle } else { high = middle }
    }
    let (pressure, contact) = (low, shocked(low));
    let compressed = RIGHT[0] * (pressure + mu * RIGHT[2]) / (RIGHT[2] + mu * pressure);

    if speed > contact * compressed / (compressed - RIGHT[0]) {
        RIGHT
    } else if speed > contact {
        [compressed, contact, pressure]
    } else {
        let velocity = ((1.0 - mu) * (sound + speed)).clamp(0.0, contact);
        let ratio = (1.0 - 0.5 * (GAMMA - 1.0) * velocity / sound).powf(2.0 / (GAMMA - 1.0));
        [LEFT[0] * ratio, velocity, LEFT[2] * ratio.powf(GAMMA)]
    }
}
