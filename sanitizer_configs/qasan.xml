<sanitizer>
  <name>qasan</name>
  <description>QASan: heap checks for binaries under QEMU</description>
  <install>
    build https://github.com/andreafioraldi/qasan so that $MSET_SANITIZERS/qasan/qasan exists
  </install>
  <setup>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>$MSET_SANITIZERS/qasan/qasan $GENERATED_BINARY</run>
  <bug_detected_exit_values>
    <value>6</value>
    <value>64</value>
    <value>65</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
