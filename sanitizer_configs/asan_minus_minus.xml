<sanitizer>
  <name>asan_minus_minus</name>
  <description>ASan--: AddressSanitizer with redundant checks removed</description>
  <install>
    build https://github.com/junxzm1990/ASAN-- so that $MSET_SANITIZERS/asan_minus_minus/bin/clang
    exists
  </install>
  <setup>
    <compile_cmd>
      $MSET_SANITIZERS/asan_minus_minus/bin/clang -fsanitize=address -Wl,-T,after_text.ld $SOURCE_FILE
      -o $GENERATED_BINARY
    </compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <run_env_args>
    <env_var name="ASAN_OPTIONS">detect_leaks=0:handle_segv=0:detect_stack_use_after_return=1</env_var>
  </run_env_args>
  <bug_detected_exit_values>
    <value>1</value>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>
      $MSET_SANITIZERS/asan_minus_minus/bin/clang -Wl,-T,after_text.ld $SOURCE_FILE -o
      $GENERATED_BINARY
    </compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
