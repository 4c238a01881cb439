entry: start
scope: [fail_on, exit]
