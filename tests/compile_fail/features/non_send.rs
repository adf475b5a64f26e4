//! What is not `Send` stays on its thread.

use std::{rc::Rc, thread};
use transecs::{NonSend, NonSendMut};

fn shared(window: NonSend<Rc<u8>>) {
    thread::scope(|scope| _ = scope.spawn(move || drop(window)));
}

fn exclusive(window: NonSendMut<Rc<u8>>) {
    thread::scope(|scope| _ = scope.spawn(move || drop(window)));
}

fn main() {}
