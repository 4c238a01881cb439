<sanitizer>
  <name>hwasan</name>
  <description>HWAddressSanitizer in its aliasing mode for x86-64, which tags the heap only</description>
  <install>apt install clang libclang-rt-dev lld</install>
  <!-- Aliasing needs no tagging hardware. It keeps a 3-bit tag in the middle of heap addresses
       alone, which no mask describes, so the runtime is asked to remove it. -->
  <setup>
    <compile_cmd>
      clang -fsanitize=hwaddress -fsanitize-hwaddress-experimental-aliasing -include
      sanitizer/hwasan_interface.h '-DADDRESS(p)=((intptr_t)__hwasan_tag_pointer((const void *)(p),
      0))' -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <run_env_args>
    <env_var name="HWASAN_OPTIONS">handle_segv=0</env_var>
  </run_env_args>
  <bug_detected_exit_values>
    <value>6</value>
    <value>99</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
