//! Enters an engine's `Host` for `colony_frame`.

use crate::harness::Registry;
use crate::workloads::colony::{AGE, Colony, Host};

pub fn enter<H: Host>(r: &mut Registry, variant: &'static str, host: impl Fn() -> H + 'static) {
    r.add("colony_frame", variant, move |t| {
        let mut colony = Colony::aged(host(), t.age(AGE));
        t.repeat(|| colony.frame());
        colony.host.digest()
    });
}
