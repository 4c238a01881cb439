// A panic is defined behaviour, and a finding only on request.
// RUN: --entry third --checkers all,panics

pub fn third(list: &[u8]) -> u8 {
    if list.len() < 2 {
        return 0;
    }
    list[2] // FINDING: 171
}
