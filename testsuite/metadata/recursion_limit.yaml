entry: start
scope: [depth, exit]
