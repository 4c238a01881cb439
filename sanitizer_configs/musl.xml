<sanitizer>
  <name>musl</name>
  <description>No sanitizer, with musl in place of glibc</description>
  <install>apt install musl-tools</install>
  <setup>
    <compile_cmd>musl-gcc -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <bug_detected_exit_values>
    <value>4</value>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>musl-gcc -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
