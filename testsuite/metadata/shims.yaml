entry: start
scope: [exit]
shims: [read_sensor]
