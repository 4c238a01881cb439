entry: goals
scope:
  - compare
  - initialise
  - prints
