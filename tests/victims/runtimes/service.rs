// A Rust service that panics or runs out of memory. usage: service SCENARIO [hook]
fn count() -> usize { std::env::args().count().min(2) }

#[inline(never)]
fn read_port() -> usize { std::env::args().nth(7).unwrap().len() + 1 }
#[inline(never)]
fn pick_shard() -> usize { vec![1, 2][count() + 3] }
#[inline(never)]
fn give_up() -> usize { if count() > 1 { panic!("over quota by {}", count() + 40) } else { 3 } }
#[inline(never)]
fn give_code() -> usize { if count() > 1 { std::panic::panic_any(7u8) } else { 4 } }
#[inline(never)]
fn grow_cache() -> usize { Vec::<u8>::with_capacity(count() << 55).as_ptr() as usize + 5 }

// These three end in an abort where panics unwind.
#[inline(never)]
extern "C" fn called_from_c() -> usize { give_up() + 1 }
#[inline(never)]
fn cross_c() -> usize { called_from_c() + 1 }

struct Journal;
impl Drop for Journal {
    #[inline(never)]
    fn drop(&mut self) { if count() > 1 { panic!("the journal is still open") } }
}
#[inline(never)]
fn panic_twice() -> usize { let _journal = Journal; give_up() + 1 }

#[inline(never)]
fn abort_later() -> usize {
    if std::panic::catch_unwind(read_port).is_err() { std::process::abort() }
    6
}

#[inline(never)]
fn dispatch(work: fn() -> usize) { println!("{}", work()) }

fn main() {
    if std::env::args().count() > 2 {
        std::panic::set_hook(Box::new(|info| { eprintln!("{}", info); std::process::abort() }));
    }
    let work = match std::env::args().nth(1).unwrap().as_str() {
        "read_port" => read_port,
        "pick_shard" => pick_shard,
        "give_up" => give_up,
        "give_code" => give_code,
        "cross_c" => cross_c,
        "panic_twice" => panic_twice,
        "abort_later" => abort_later,
        _ => grow_cache,
    };
    std::thread::spawn(move || dispatch(work)).join().unwrap();
}
