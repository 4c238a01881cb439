entry: start
scope: [last_of, exit]
