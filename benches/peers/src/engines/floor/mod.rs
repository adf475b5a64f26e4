//! Plain vectors with no ids, liveness checks or tracking: what the memory system allows.

mod colony;
mod game;

use crate::harness::Registry;
use crate::workloads::battle::{Calls, STATUSES, StatusCalls};
use crate::workloads::*;
use std::hint::black_box;

fn column<T>(n: usize, f: impl Fn(usize) -> T) -> Vec<T> {
    (0..n).map(f).collect()
}

fn digest(column: &[V3]) -> u64 {
    column.iter().map(|v| v.digest()).sum()
}

fn scalar_digest(column: &[f32]) -> u64 {
    column.iter().map(|&x| bits(x)).sum()
}

fn order(n: usize) -> Vec<usize> {
    shuffled(&column(n, |i| i))
}

#[derive(Default)]
struct Bodies(Vec<M4>, Vec<V3>, Vec<V3>, Vec<V3>);

impl Bodies {
    fn new(n: usize) -> Self {
        Bodies(column(n, matrix), column(n, pos), column(n, pos), column(n, vel))
    }
}

/// The units of the battle. Each status has a full column, in which zero stands for none.
#[derive(Default)]
struct Units {
    health: Vec<f32>,
    statuses: [Vec<f32>; STATUSES],
    /// How many have died in each row, so that the statuses of the dead do not expire on the living.
    deaths: Vec<u32>,
    vacant: Option<usize>,
}

impl Units {
    fn spawn(&mut self, health: f32) -> (usize, u32) {
        let row = self.vacant.take().unwrap_or_else(|| {
            self.statuses.iter_mut().chain([&mut self.health]).for_each(|column| column.push(0.0));
            self.deaths.push(0);
            self.deaths.len() - 1
        });
        self.health[row] = health;
        (row, self.deaths[row])
    }

    fn despawn(&mut self, (row, _): (usize, u32)) {
        self.statuses.iter_mut().for_each(|column| column[row] = 0.0);
        self.deaths[row] += 1;
        self.vacant = Some(row);
    }

    fn status<const K: usize>() -> StatusCalls<Units, (usize, u32)> {
        StatusCalls {
            gain: |w, (row, _), value| w.statuses[K][row] = value,
            lose: |w, (row, deaths)| {
                if w.deaths[row] == deaths {
                    w.statuses[K][row] = 0.0;
                }
            },
            drain: |_| Box::new(|w| zip_each(&mut w.health, &w.statuses[K], |h, s| *h -= s)),
        }
    }

    fn calls() -> Calls<Units, (usize, u32)> {
        macro_rules! numbered {
            ($($k:literal)*) => { [$(Units::status::<$k>()),*] };
        }
        Calls {
            world: Units::default,
            spawn: Units::spawn,
            despawn: Units::despawn,
            statuses: numbered!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23),
            total: |_| Box::new(|w| scalar_digest(&w.health)),
            upkeep: |_| (),
        }
    }
}

pub fn register(r: &mut Registry) {
    game::register(r);
    colony::register(r);
    super::battle::enter(r, "columns", Units::calls());
    for (name, n) in [
        ("iter_simple", SMALL),
        ("iter_simple_for", SMALL),
        ("iter_1m", MILLION),
        ("iter_frag_4096x4", FRAGMENTED),
        ("iter_aged", FRAGMENTED),
        ("iter_in_hierarchy", PARENTS + CHILDREN),
    ] {
        r.add(name, "zip", move |t| {
            let (mut p, v) = (column(n, pos), column(n, vel));
            t.repeat(|| zip_each(&mut p, &v, |p, v| *p += *v));
            digest(&p)
        });
        // Columns viewed as bare f32s, which vectorises without shuffles.
        r.add(name, "flat", move |t| {
            let array = |v: V3| [v.x, v.y, v.z];
            let (mut p, v) = (column(n, |i| array(pos(i))), column(n, |i| array(vel(i))));
            t.repeat(|| zip_each(p.as_flattened_mut(), v.as_flattened(), |p, v| *p += *v));
            p.iter().map(|&[x, y, z]| V3 { x, y, z }.digest()).sum()
        });
    }
    r.add("iter_wide", "zip", |t| {
        let mut pairs = [(); 5].map(|_| (column(SMALL, pos), column(SMALL, vel)));
        t.repeat(|| pairs.iter_mut().for_each(|(p, v)| zip_each(p, v, |p, v| *p += *v)));
        pairs.iter().map(|(p, _)| digest(p)).sum()
    });
    r.add("iter_frag_26x20", "vec", |t| {
        let mut data = column(26 * 20, |i| scalar(i, 0));
        t.repeat(|| data.iter_mut().for_each(|d| *d += 1.0));
        scalar_digest(&data)
    });

    each_loop!(L => {
        r.add(L::NAME, "zip", |t| {
            let (mut a, b) = (column(SMALL, L::state), column(SMALL, L::input));
            t.repeat(|| zip_each(&mut a, &b, L::step));
            a.iter().map(L::digest).sum()
        });
    });

    for name in ["world_get", "query_get", "query_get_many_5"] {
        r.add(name, "index", |t| {
            let (c, order) = (column(MEDIUM, |i| scalar(i, 0)), order(MEDIUM));
            t.repeat(|| order.iter().map(|&i| bits(c[i])).sum::<u64>());
            0
        });
    }
    for name in ["world_get_wide", "query_get_wide", "iter_many"] {
        r.add(name, "index", |t| {
            let (c, order) = ([0, 1, 2, 3, 4, 5].map(|k| column(MEDIUM, |i| scalar(i, k))), order(MEDIUM));
            t.repeat(|| {
                order.iter().map(|&i| bits(c[0][i] + c[1][i] + c[2][i] + c[3][i] + c[4][i] + c[5][i])).sum::<u64>()
            });
            0
        });
    }
    r.add("world_get_frag", "index", |t| {
        let (p, order) = (column(MEDIUM, pos), order(MEDIUM));
        t.repeat(|| order.iter().map(|&i| bits(p[i].x)).sum::<u64>());
        0
    });
    r.add("query_get_miss", "index", |t| {
        let (mut status, order) = (vec![None; MEDIUM], order(MEDIUM));
        half_with_status().for_each(|(i, value)| status[i] = Some(value));
        t.repeat(|| order.iter().map(|&i| status[i].map_or(0, bits)).sum::<u64>());
        0
    });
    for name in ["has", "contains"] {
        r.add(name, "index", |t| {
            let (mut flags, order) = (vec![false; MEDIUM], order(MEDIUM));
            subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| flags[i] = true);
            t.repeat(|| order.iter().map(|&i| flags[i] as u64).sum::<u64>());
            0
        });
    }
    r.add("set_overwrite", "index", |t| {
        let (mut c, order) = (column(MEDIUM, |i| scalar(i, 0)), order(MEDIUM));
        t.repeat(|| order.iter().enumerate().for_each(|(n, &i)| c[i] = scalar(n, 1)));
        scalar_digest(&c)
    });

    r.add("spawn", "push", |t| {
        let mut b = Bodies::default();
        t.time(|| {
            for i in 0..LARGE {
                b.0.push(matrix(i));
                b.1.push(pos(i));
                b.2.push(pos(i));
                b.3.push(vel(i));
            }
        });
        digest(&black_box(b).1)
    });
    r.add("spawn_batch", "collect", |t| {
        let mut b = Bodies::default();
        t.time(|| b = Bodies::new(LARGE));
        digest(&black_box(b).1)
    });

    r.add("toggle", "option", |t| {
        let mut status = vec![None; SMALL];
        let ids = column(SMALL, |i| i);
        t.repeat(|| {
            ids.iter().for_each(|&i| status[i] = Some(1.0f32));
            black_box(&mut status);
            ids.iter().for_each(|&i| status[i] = None);
        });
        status.iter().flatten().count() as u64
    });
    for (name, count) in STATUS_SHARES {
        r.add(name, "packed", move |t| {
            let holders = subset(LARGE, count);
            let (mut p, status) = (column(count, |n| pos(holders[n])), vec![1.0f32; count]);
            let others = digest(&column(LARGE, pos)) - digest(&p);
            t.repeat(|| zip_each(&mut p, &status, |p, s| p.x += s));
            digest(&p) + others
        });
        // The price of the `Option` column that makes `toggle` cheap: every row is visited.
        r.add(name, "option", move |t| {
            let (mut p, mut status) = (column(LARGE, pos), vec![None; LARGE]);
            subset(LARGE, count).into_iter().for_each(|i| status[i] = Some(1.0f32));
            t.repeat(|| zip_each(&mut p, &status, |p, s| p.x += s.unwrap_or(0.0)));
            digest(&p)
        });
    }

    for (name, n) in MESSAGE_COUNTS {
        r.add(name, "vec", move |t| {
            let mut queue = vec![];
            t.repeat(|| {
                queue.clear();
                (0..n).for_each(|i| queue.push(payload(i)));
                black_box(&queue).iter().map(payload_digest).sum::<u64>()
            });
            0
        });
    }

    r.add("par_heavy", "one_thread", |t| {
        let mut m = column(SCHEDULED, matrix);
        t.repeat(|| m.iter_mut().for_each(heavy));
        m.iter().map(matrix_digest).sum()
    });
    r.add("par_heavy", "scoped_threads", |t| {
        let mut m = column(SCHEDULED, matrix);
        t.repeat(|| {
            let (a, b) = m.split_at_mut(SCHEDULED / 2);
            std::thread::scope(|s| {
                s.spawn(|| a.iter_mut().for_each(heavy));
                b.iter_mut().for_each(heavy);
            })
        });
        m.iter().map(matrix_digest).sum()
    });

    r.add("mem_1m", "vec", |t| digest(&t.bytes(|| black_box((column(MILLION, pos), column(MILLION, vel)))).0));
}
