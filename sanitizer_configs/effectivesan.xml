<sanitizer>
  <name>effectivesan</name>
  <description>EffectiveSan: dynamic types and sub-object bounds</description>
  <install>
    build https://github.com/GJDuck/EffectiveSan so that $MSET_SANITIZERS/effectivesan/bin/clang
    exists
  </install>
  <setup>
    <compile_cmd>
      $MSET_SANITIZERS/effectivesan/bin/clang -O2 -fsanitize=effective -Wl,-T,after_text.ld
      $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <run_env_args>
    <env_var name="EFFECTIVE_MAXERRS">1</env_var>
  </run_env_args>
  <bug_detected_exit_values>
    <value>1</value>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>
      $MSET_SANITIZERS/effectivesan/bin/clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
