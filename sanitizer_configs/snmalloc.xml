<sanitizer>
  <name>snmalloc</name>
  <description>snmalloc with its checks on</description>
  <install>
    build https://github.com/microsoft/snmalloc so that
    $MSET_SANITIZERS/snmalloc/libsnmallocshim-checks.so exists
  </install>
  <setup>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <run_env_args>
    <env_var name="LD_PRELOAD">$MSET_SANITIZERS/snmalloc/libsnmallocshim-checks.so</env_var>
  </run_env_args>
  <bug_detected_exit_values>
    <value>1</value>
    <value>4</value>
    <value>6</value>
    <value>132</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
