/* For binary rewriters that cannot cope with data between the code sections. The test cases'
   globals are in .bss, so their counters still lie below them. */
SECTIONS {
  .data.index : { *(.data.index) }
} INSERT BEFORE .bss;
