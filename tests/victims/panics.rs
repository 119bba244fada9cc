// The ways in which Rust programs die. usage: panics unwrap|index|null
mod ledger {
    #[inline(never)]
    pub fn balance(account: Option<usize>) -> usize {
        account.unwrap() + 1
    }

    #[inline(never)]
    pub fn entry<T: Copy>(entries: &[T], number: usize) -> T {
        entries[number]
    }

    #[inline(never)]
    pub fn peek(address: usize) -> usize {
        unsafe { std::ptr::read_volatile(address as *const usize) }
    }
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let result = match words[1].as_str() {
        "unwrap" => ledger::balance(words.get(5).map(String::len)),
        "index" => ledger::entry(&vec![1; words.len()], words[1].len()),
        _ => ledger::peek(words.len() * 8),
    };
    println!("{}", result);
}
