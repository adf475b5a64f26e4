//! Moves between worlds. Ids are unique in the process, so an entity keeps its own.

use super::*;
use crate::workloads::copies::APPENDS;

fn bodies_digest(w: &World) -> u64 {
    let body =
        |(m, p, r, v): (&Mat, &Pos, &Rot, &Vel)| matrix_digest(&m.0) + p.0.digest() + r.0.digest() + v.0.digest();
    <(&Mat, &Pos, &Rot, &Vel)>::query().iter(w).map(body).sum()
}

pub fn register(r: &mut Registry) {
    for (name, residents) in APPENDS {
        r.add(name, "move_from", move |t| {
            let mut w = if residents == 0 { World::default() } else { populate(residents, body).0 };
            let mut other = populate(LARGE, body).0;
            t.time(|| w.move_from(&mut other, &any()));
            bodies_digest(&w) + other.len() as u64
        });
    }
}
