<sanitizer>
  <name>delta_pointers</name>
  <description>Delta Pointers: the distance to the end of the object, kept in the pointer</description>
  <install>
    build https://github.com/vusec/deltapointers and link its build folder as
    $MSET_SANITIZERS/delta_pointers, with clang at the top
  </install>
  <setup>
    <compile_cmd>
      $MSET_SANITIZERS/delta_pointers/clang -flto -DDELTAPOINTERS
      -Wl,-plugin-opt=-load=$MSET_SANITIZERS/delta_pointers/packages/llvm-passes-deltatags/install/libpasses-gold.so
      $(printf ' -Wl,-plugin-opt=-%s' disable-opt overflow-bit=true expand-const-global-users
      replace-address-taken-malloc safe-allocs-old find-reinterpreted-pointers deltatags-alloc
      address-space-bits=32 deltatags-prop deltatags-check-overflow=branch mask-pointers
      mask-pointers-ignore-list=strtok custominline deltatags-check-underflow deltatags-no-unaligned)
      $(printf ' -u__noinstrument_%s' strsize_nullsafe strtok strtok_ubound rts_gep rts_load rts_store
      check_neg_arith mask_pointer_bzhi mask_pointer_pext_reg mask_pointer_pext_glob execv_mask
      execvp_mask execvpe_mask execve_mask writev_mask is_oob _tag_pointer _mask_pointer _tag_of
      _take_tag _ptr_arith)
      -L$MSET_SANITIZERS/delta_pointers/packages/libdeltatags-64-overflow-bit/obj
      -L$MSET_SANITIZERS/delta_pointers/packages/libshrink-64/obj -Wl,-whole-archive -lshrink-static
      -Wl,-no-whole-archive -ldl -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <bug_detected_exit_values>
    <value>4</value>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>
      $MSET_SANITIZERS/delta_pointers/clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
