//! `array::map` for inner loops. The standard one is not inlined from another codegen unit, and then costs several
//! calls an item.

#[inline(always)]
pub fn map2<T, U>([a, b]: [T; 2], mut change: impl FnMut(T) -> U) -> [U; 2] {
    [change(a), change(b)]
}

#[inline(always)]
pub fn map3<T, U>([a, b, c]: [T; 3], mut change: impl FnMut(T) -> U) -> [U; 3] {
    [change(a), change(b), change(c)]
}
