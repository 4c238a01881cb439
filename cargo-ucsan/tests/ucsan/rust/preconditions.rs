//! Rules of the standard library. A comment `finds:` marks the line of each finding.

use std::arch::x86_64::{_mm_maskmoveu_si128, _mm_set1_epi8, _mm_sfence};
use std::ffi::CStr;
use std::mem::MaybeUninit;

pub fn name(raw: &[u8; 3]) -> usize {
    assert!(raw[2] == 0);
    unsafe { CStr::from_bytes_with_nul_unchecked(raw) }.count_bytes() // finds: `CStr`
}

pub fn ahead(words: &[u16; 3], steps: u8) -> usize {
    unsafe { words.as_ptr().add(steps as usize) as usize & 1 } // finds: leaves its object
}

pub fn wrapping_ahead(words: &[u16; 3], steps: u8) -> usize {
    unsafe { words.as_ptr().add(3).wrapping_add(steps as usize) as usize & 1 }
}

pub fn slide(line: &mut [u8; 6], gap: u8) {
    let base = line.as_mut_ptr();
    unsafe { base.copy_from_nonoverlapping(base.add(1 + gap as usize % 3), 3) } // finds: overlap
}

pub fn slide_well(line: &mut [u8; 6], gap: u8) {
    let base = line.as_mut_ptr();
    unsafe { base.copy_from(base.add(1 + gap as usize % 3), 3) }
}

pub fn stretched(extra: bool) -> usize {
    let mut list = Vec::<MaybeUninit<u8>>::with_capacity(2);
    unsafe { list.set_len(2 + extra as usize) }; // finds: `set_len`
    list.len()
}

#[allow(deprecated)]
pub fn blank<T>() {
    std::mem::forget(unsafe { std::mem::uninitialized::<T>() }) // finds: `mem::uninitialized`
}

pub fn two(all: &mut [u8; 2], a: bool, b: bool) -> (&mut u8, &mut u8) { // finds: `&mut` to one place
    let base = all.as_mut_ptr();
    unsafe { (&mut *base.add(a as usize), &mut *base.add(b as usize)) }
}

#[inline(never)]
fn cell(all: &mut [u32; 2], at: bool) -> &mut u32 {
    &mut all[at as usize]
}

pub fn exchange(all: &mut [u32; 2], a: bool, b: bool) {
    unsafe { std::ptr::swap(cell(all, a), cell(all, b)) } // finds: `&mut` to one place
}

pub fn exchange_well(all: &mut [u32; 2], a: bool, b: bool) {
    let base = all.as_mut_ptr();
    unsafe { std::ptr::swap(base.add(a as usize), base.add(b as usize)) }
}

pub fn masked(fill: i8) -> [u8; 16] {
    let mut block = MaybeUninit::<[u8; 16]>::uninit();
    let everything = unsafe { _mm_set1_epi8(i8::MIN) };
    unsafe {
        _mm_maskmoveu_si128(_mm_set1_epi8(fill), everything, block.as_mut_ptr().cast());
        _mm_sfence();
        block.assume_init()
    }
}
