entry: start
scope: [escape, other, exit]
