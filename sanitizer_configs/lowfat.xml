<sanitizer>
  <name>lowfat</name>
  <description>LowFat: bounds that follow from the pointer's value</description>
  <install>build https://github.com/GJDuck/LowFat so that $MSET_SANITIZERS/lowfat/bin/clang exists</install>
  <setup>
    <compile_cmd>
      $MSET_SANITIZERS/lowfat/bin/clang -fsanitize=lowfat -mllvm -lowfat-check-whole-access
      -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <bug_detected_exit_values>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>
      $MSET_SANITIZERS/lowfat/bin/clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
