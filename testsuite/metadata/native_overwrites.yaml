entry: start
scope: [swab, insque, exit]
