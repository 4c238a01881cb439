entry: start
scope: [snprintf, exit]
