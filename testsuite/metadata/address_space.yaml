entry: start
scope: [mmap, exit]
