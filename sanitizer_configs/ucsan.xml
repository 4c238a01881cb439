<sanitizer>
  <name>ucsan</name>
  <description>The checkers of cargo ucsan, which follow the provenance of each pointer</description>
  <install>install cargo-ucsan with its default features</install>
  <setup>
    <compile_cmd>$CARGO_UCSAN cc -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <bug_detected_exit_values>
    <value>151</value>
    <value>152</value>
    <value>153</value>
    <value>156</value>
    <value>158</value>
    <value>159</value>
    <value>162</value>
    <value>165</value>
  </bug_detected_exit_values>
  <setup_baseline>
    <compile_cmd>clang -Wl,-T,after_text.ld $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
</sanitizer>
