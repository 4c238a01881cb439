#include <string>
#include <vector>

namespace office {
class Printer {
public:
    virtual ~Printer();
    virtual int print(const char *text) = 0;
};
class Counter : public Printer {
public:
    int print(const char *text) override;
};
class Sheet {
public:
    explicit Sheet(bool is_strict = false);
    void load(const std::string &text);
    int show(Printer &printer) const;
    template <class T> T cell() const;

private:
    int raw(int which) const;
    std::string text_;
};
/// It keeps a pointer into the string.
class Scanner {
public:
    explicit Scanner(const std::string &text) : rest_(text.c_str()) {}
    int next();

private:
    const char *rest_;
};
enum class Status { ok, failed };
struct Book;
Status open_book(Book **out);
void title_book(Book *book, const char *title);
} // namespace office
