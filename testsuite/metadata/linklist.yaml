entry: cal
scope:
  - cal
  - length
  - exit
