entry: goals
scope:
  - Square::Square(int, int*)
  - Square::~Square()
  - Square::area() const
  - Shape::Shape()
  - Shape::~Shape()
  - Guard::~Guard()
  - check(int)
  - first(int)
  - int twice<int>(int)
