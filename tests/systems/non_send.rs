//! Values that may not leave their thread.

use crate::*;
use std::{cell::Cell, rc::Rc};
use transecs::{ErrorKind, NonSend, NonSendMut};

type Window = Rc<Cell<u32>>;

#[test]
fn a_value_is_kept_replaced_and_taken_apart_from_the_resource_of_its_type() {
    let mut world = World::new();
    assert_eq!(world.non_send::<Score>().unwrap_err().kind(), ErrorKind::MissingResource);
    world.insert_resource(Score(0));
    world.insert_non_send(Score(1));
    world.insert_non_send(Score(2));
    world.non_send_mut::<Score>().unwrap().0 += 1;
    world.run(|resource: Res<Score>, mut value: NonSendMut<Score>| value.0 += 1 + resource.0).unwrap();
    assert_eq!(world.take_non_send::<Score>().unwrap(), Score(4));
    assert_names(world.take_non_send::<Score>().unwrap_err(), &["Score", "insert_non_send"]);
    assert_eq!(world.run(|_: NonSend<Score>| {}).unwrap_err().kind(), ErrorKind::MissingResource);
    assert!(world.run(|value: Option<NonSendMut<Score>>| value.is_none()).unwrap());
}

#[test]
fn a_value_is_dropped_on_its_own_thread_and_a_restore_leaves_it_alone() {
    let (mut world, first, second) = (World::new(), Window::default(), Window::default());
    let snapshot = world.snapshot().unwrap();
    world.insert_non_send(first.clone());
    world.insert_non_send(second.clone());
    world.restore(&snapshot).unwrap();
    let mut schedule = Schedule::new();
    schedule.add((|window: NonSend<Window>| window.set(1)).run_if(|window: Option<NonSend<Window>>| window.is_some()));
    schedule.run(&mut world).unwrap();
    assert_eq!((Rc::strong_count(&first), Rc::strong_count(&second), second.get()), (1, 2, 1));
    drop(world);
    assert_eq!(Rc::strong_count(&second), 1);
}

#[cfg(not(target_family = "wasm"))]
mod elsewhere {
    use super::*;
    use crate::common::panic_message;
    use std::thread;
    use transecs::ParamSet;

    fn elsewhere(work: impl FnOnce() + Send) {
        thread::scope(|scope| _ = scope.spawn(work));
    }

    #[test]
    fn another_thread_gets_an_error_and_the_value_stays() {
        let mut world = World::new();
        world.insert_non_send(Window::default());
        elsewhere(|| {
            let errors = [
                world.non_send::<Window>().err(),
                world.non_send_mut::<Window>().err(),
                world.take_non_send::<Window>().err(),
                world.run(|_: Option<NonSend<Window>>| {}).err(),
                Schedule::new().add(|_: NonSendMut<Window>| {}).run(&mut world).err(),
            ];
            assert_eq!(errors.map(|error| error.unwrap().kind()), [ErrorKind::WrongThread; 5]);
        });
        world.take_non_send::<Window>().unwrap();
    }

    #[test]
    fn a_set_that_is_sent_away_does_not_lend_the_value() {
        let mut world = World::new();
        world.insert_non_send(Window::default());
        let send = |mut set: ParamSet<(NonSend<Window>,)>| {
            elsewhere(|| assert_names(panic_message(|| _ = set.p0()), &["thread"]))
        };
        world.run(send).unwrap();
    }

    /// It has no size, so that leaking it leaks no memory.
    struct Homebound(std::marker::PhantomData<*const ()>);

    impl Drop for Homebound {
        fn drop(&mut self) {
            unreachable!("it was dropped");
        }
    }

    #[test]
    fn a_value_that_is_replaced_or_dropped_on_another_thread_is_leaked() {
        let mut world = World::new();
        elsewhere(|| world.insert_non_send(Homebound(std::marker::PhantomData)));
        world.insert_non_send(Homebound(std::marker::PhantomData));
        world.non_send::<Homebound>().unwrap();
        elsewhere(|| drop(world));
    }
}
