//! Cube maps: choosing a face, and reading across its edges.

use crate::Fault;
use triskel_gpu::format::Texel;

/// For each face, the axis and the sign that give s, t and the distance from the centre.
const FACES: [[(usize, f32); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// The face that a direction points at.
pub fn face_of(direction: [f32; 3]) -> u32 {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis as u32 + u32::from(direction[axis] < 0.0)
}

/// A vector as s, t and the distance along a face's axis.
pub fn in_face(face: u32, vector: [f32; 3]) -> [f32; 3] {
    FACES[face as usize].map(|(axis, sign)| vector[axis] * sign)
}

/// The face that a direction points at, and the coordinates on it, from 0 to 1.
pub fn project(direction: [f32; 3]) -> (u32, [f32; 2]) {
    let face = face_of(direction);
    let [s, t, distance] = in_face(face, direction);
    (face, [s, t].map(|along| 0.5 * along / distance + 0.5))
}

/// The change of the coordinates on the face, for a change of the direction.
pub fn project_gradient(direction: [f32; 3], gradient: [f32; 3]) -> [f32; 3] {
    let face = face_of(direction);
    let ([s, t, distance], [ds, dt, outwards]) = (in_face(face, direction), in_face(face, gradient));
    let change = |along: f32, step: f32| 0.5 * (step * distance - along * outwards) / (distance * distance);
    [change(s, ds), change(t, dt), 0.0]
}

/// The texel at a position that may be just off its face. Past a corner, it is the mean of the three that meet there.
pub fn tap(
    face: u32,
    position: [i32; 2],
    size: u32,
    integer: bool,
    fetch: impl Fn(u32, [u32; 2]) -> Result<Texel, Fault>,
) -> Result<Texel, Fault> {
    let [x, y] = position;
    let [near_x, near_y] = position.map(|along| along.clamp(0, size as i32 - 1));
    let own = || fetch(face, [near_x as u32, near_y as u32]);
    let across = |position| {
        let (face, position) = fold(face, position, size);
        fetch(face, position)
    };
    match (x == near_x, y == near_y) {
        (true, true) => own(),
        (false, false) if integer => own(),
        (false, false) => {
            let texels = [own()?, across([x, near_y])?, across([near_x, y])?];
            let mean = |channel: usize| texels.iter().map(|texel| f32::from_bits(texel[channel])).sum::<f32>() / 3.0;
            Ok(std::array::from_fn(|channel| mean(channel).to_bits()))
        }
        _ => across(position),
    }
}

/// Folds a position that is past one edge of a face onto the neighbouring face.
fn fold(face: u32, position: [i32; 2], size: u32) -> (u32, [u32; 2]) {
    // In units of half a texel from the cube's centre, which keeps everything exact. The texel past the edge lies on
    // the neighbour's plane, half a texel in from this face's.
    let size = size as f32;
    let [s, t] = position.map(|along| (2.0 * along as f32 + 1.0 - size).clamp(-size, size));
    let mut point = [0.0; 3];
    for ((axis, sign), value) in FACES[face as usize].into_iter().zip([s, t, size - 1.0]) {
        point[axis] = value * sign;
    }
    let neighbour = face_of(point);
    let [s, t, _] = in_face(neighbour, point);
    (neighbour, [s, t].map(|along| ((along + size - 1.0) / 2.0) as u32))
}
