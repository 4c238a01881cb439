entry: start
scope: [exit]
custom:
  pool_take:
    ref_name: malloc
    arg_maps:
      - {idx: 1, ucsan_idx: 0}
  pool_give: {ref_name: free, arg_maps: [{idx: 1, ucsan_idx: 0}]}
  same_text: {ref_name: strcmp, invert_ret: true}
