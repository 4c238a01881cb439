entry: start
scope: ["Guard::~Guard()", exit]
