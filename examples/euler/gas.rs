//! An ideal gas, one cell or one face at a time.

use einkorn::prelude::*;

pub const GAMMA: f64 = 1.4;
pub const VARIABLES: usize = 5;

/// The density, three velocities and the pressure; or conserved, the density, three momenta and the energy.
pub type State = [f64; VARIABLES];

#[device]
pub fn conserved([density, a, b, c, pressure]: State) -> State {
    let energy = pressure / (GAMMA - 1.0) + 0.5 * density * (a * a + b * b + c * c);
    [density, density * a, density * b, density * c, energy]
}

#[device]
pub fn primitive([density, a, b, c, energy]: State) -> State {
    let volume = 1.0 / density;
    let pressure = (GAMMA - 1.0) * (energy - 0.5 * volume * (a * a + b * b + c * c));
    assert!(density > 0.0 && pressure > 0.0, "a cell has density {density} and pressure {pressure}");
    [density, a * volume, b * volume, c * volume, pressure]
}

#[device]
pub fn sound_speed(w: State) -> f64 {
    (GAMMA * w[4] / w[0]).sqrt()
}

/// A value at its cell's lower and upper faces, with van Leer's limiter.
#[device]
pub fn reconstruct(below: f64, here: f64, above: f64) -> (f64, f64) {
    let product = (here - below) * (above - here);
    let half_slope = if product > 0.0 { product / (above - below) } else { 0.0 };
    (here - half_slope, here + half_slope)
}

/// The HLLC flux between two primitive states, across a face whose normal velocity is variable `NORMAL`.
#[device]
pub fn riemann<const NORMAL: usize>(left: State, right: State) -> State {
    let (sound_left, sound_right) = (sound_speed(left), sound_speed(right));
    let slowest = (left[NORMAL] - sound_left).min(right[NORMAL] - sound_right);
    let fastest = (left[NORMAL] + sound_left).max(right[NORMAL] + sound_right);
    let (mass_left, mass_right) = (left[0] * (slowest - left[NORMAL]), right[0] * (fastest - right[NORMAL]));
    let contact = (right[4] - left[4] + mass_left * left[NORMAL] - mass_right * right[NORMAL])
        / (mass_left - mass_right);

    // Only the side of the contact that holds the face matters, and its outer wave only if that has left the face.
    let (w, wave, mass, jump) = if contact >= 0.0 {
        (left, slowest, mass_left, slowest.min(0.0))
    } else {
        (right, fastest, mass_right, fastest.max(0.0))
    };
    let (u, density) = (conserved(w), mass / (wave - contact));
    let energy = u[4] / w[0] + (contact - w[NORMAL]) * (contact + w[4] / mass);
    let mut star = [1.0, w[1], w[2], w[3], energy];
    star[NORMAL] = contact;
    let mut flux = [0.0; VARIABLES];
    for v in 0..VARIABLES {
        flux[v] = u[v] * w[NORMAL] + jump * (density * star[v] - u[v]);
    }
    flux[NORMAL] += w[4];
    flux[4] += w[4] * w[NORMAL];
    flux
}
