entry: start
scope: [exit]
