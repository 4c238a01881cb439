entry: start
scope: [twice, exit]
