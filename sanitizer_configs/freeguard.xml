<sanitizer>
  <name>freeguard</name>
  <description>FreeGuard, a hardened allocator</description>
  <install>
    build https://github.com/UTSASRG/FreeGuard so that $MSET_SANITIZERS/freeguard/libfreeguard.so
    exists
  </install>
  <setup>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <run_env_args>
    <env_var name="LD_PRELOAD">$MSET_SANITIZERS/freeguard/libfreeguard.so</env_var>
  </run_env_args>
  <bug_detected_exit_values>
    <value>1</value>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
