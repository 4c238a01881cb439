<sanitizer>
  <name>softbound_cets</name>
  <description>SoftBound+CETS: bounds and a lifetime key for each pointer</description>
  <install>
    build https://github.com/santoshn/softboundcets-34 so that
    $MSET_SANITIZERS/softbound_cets/bin/clang exists
  </install>
  <setup>
    <compile_cmd>
      $MSET_SANITIZERS/softbound_cets/bin/clang -fsanitize=softboundcets -Wl,-T,after_text.ld
      $SOURCE_FILE -o $GENERATED_BINARY -lm
    </compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <bug_detected_exit_values>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>
      $MSET_SANITIZERS/softbound_cets/bin/clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
