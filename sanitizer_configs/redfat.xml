<sanitizer>
  <name>redfat</name>
  <description>RedFat: red zones and low-fat bounds by binary rewriting</description>
  <install>build https://github.com/GJDuck/RedFat so that $MSET_SANITIZERS/redfat/redfat exists</install>
  <setup>
    <compile_cmd>clang -Wl,-T,before_bss.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
    <cmd>$MSET_SANITIZERS/redfat/redfat -Xreads -Xadjust -Ostack=false -Oglobal=false -Omerge=false -Obatch=1 -o $GENERATED_BINARY.redfat $GENERATED_BINARY</cmd>
  </setup>
  <run>$GENERATED_BINARY.redfat</run>
  <run_env_args>
    <env_var name="LD_PRELOAD">$MSET_SANITIZERS/redfat/libredfat.so</env_var>
  </run_env_args>
  <bug_detected_exit_values>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>clang -Wl,-T,before_bss.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
