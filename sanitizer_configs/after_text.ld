/* Gives the test cases' counters pages of their own, below all data. An overflow from a global
   runs away from them, and an underflow reaches its target first. */
SECTIONS {
  .data.index : ALIGN(CONSTANT(MAXPAGESIZE)) {
    *(.data.index)
    . = ALIGN(CONSTANT(MAXPAGESIZE));
  }
} INSERT AFTER .text;
