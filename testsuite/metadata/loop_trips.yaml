entry: start
scope: [count_up, exit]
