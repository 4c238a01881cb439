<sanitizer>
  <name>memcheck</name>
  <description>Valgrind's Memcheck</description>
  <install>apt install clang valgrind</install>
  <setup>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>
    valgrind --quiet --error-exitcode=44 --exit-on-first-error=yes --undef-value-errors=no
    --read-inline-info=no --vgdb=no $GENERATED_BINARY
  </run>
  <bug_detected_exit_values>
    <value>6</value>
    <value>44</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
