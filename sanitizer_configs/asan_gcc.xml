<sanitizer>
  <name>asan_gcc</name>
  <description>AddressSanitizer, from GCC</description>
  <install>apt install gcc</install>
  <!-- With handle_segv=0, a plain segmentation fault counts as a crash and not as a report. -->
  <setup>
    <compile_cmd>gcc -fsanitize=address -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <run_env_args>
    <env_var name="ASAN_OPTIONS">detect_leaks=0:handle_segv=0</env_var>
  </run_env_args>
  <bug_detected_exit_values>
    <value>1</value>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>gcc -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
