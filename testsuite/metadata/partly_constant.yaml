entry: start
scope: [make, exit]
