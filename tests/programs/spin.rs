// Spends its time in spin::main;spin::outer;spin::inner.
static mut SINK: u64 = 0;

#[inline(never)]
fn inner() {
    for i in 0..200_000 {
        unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), i) };
    }
}

#[inline(never)]
fn outer() {
    for _ in 0..4000 {
        inner();
    }
}

fn main() {
    outer();
    println!("done");
}
