<sanitizer>
  <name>dr_memory</name>
  <description>Dr. Memory in its light mode</description>
  <install>
    unpack a release from https://drmemory.org so that $MSET_SANITIZERS/dr_memory/bin/drmemory
    exists
  </install>
  <setup>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>$MSET_SANITIZERS/dr_memory/bin/drmemory -light -exit_code_if_errors 44 -- $GENERATED_BINARY</run>
  <bug_detected_exit_values>
    <value>6</value>
    <value>44</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
