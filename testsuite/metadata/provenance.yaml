entry: start
scope: [by_value, wrap, exit]
