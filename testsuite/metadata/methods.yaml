entry: "Pair::check(int) const"
scope:
  - "Pair::sum() const"
  - "unsigned int twice<unsigned int>(unsigned int)"
  - exit
