<sanitizer>
  <name>softbound_cets_rev</name>
  <description>SoftBound+CETS revisited, with sub-object bounds</description>
  <install>
    build https://github.com/Fraunhofer-AISEC/softboundcets so that
    $MSET_SANITIZERS/softbound_cets_rev/bin/clang exists
  </install>
  <setup>
    <compile_cmd>
      $MSET_SANITIZERS/softbound_cets_rev/bin/clang -flto
      -fuse-ld=$MSET_SANITIZERS/softbound_cets_rev/bin/ld.lld
      -Wl,-mllvm=-load=$MSET_SANITIZERS/softbound_cets_rev/lib/LLVMSoftBoundCETSLTO.so
      -Wl,-mllvm=-softboundcets-inline-rtlib-functions
      -Wl,-mllvm=-softboundcets-check-intra-object-bounds
      -Wl,-mllvm=-softboundcets-disable-gep-constant-offset-accumulation-instcombine
      -Wl,--whole-archive
      $MSET_SANITIZERS/softbound_cets_rev/lib/clang/12.0.1/lib/linux/libclang_rt.softboundcets_inlining-x86_64.a
      -Wl,--no-whole-archive -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY
    </compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <bug_detected_exit_values>
    <value>6</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>
      $MSET_SANITIZERS/softbound_cets_rev/bin/clang -Wl,-T,after_text.ld $SOURCE_FILE -o
      $GENERATED_BINARY
    </compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
