#include "sheet.h"
#include <stdexcept>

namespace office {
Printer::~Printer() {}
int Counter::print(const char *text) {
    int widths[4] = {1, 2, 3, 4};
    return text[0] == '=' && text[1] >= '0' && text[1] <= '4' ? widths[text[1] - '0'] : 0; /* bug: high */
}
Sheet::Sheet(bool) {}
void Sheet::load(const std::string &text) {
    if (text.size() > 20) throw std::length_error("too long");
    text_ = text;
}
int Sheet::show(Printer &printer) const { return printer.print(text_.c_str()); }
int Sheet::raw(int which) const { return text_.data()[which]; }
int Scanner::next() { return *rest_ == '#' && rest_[1] ? *++rest_ : 0; }
struct Book { char *marks; };
Status open_book(Book **out) { return *out = new Book{new char[4]}, Status::ok; }
void title_book(Book *book, const char *title) {
    if (title[0] == '#') book->marks[(title[1] & 127) % 5] = 1; /* bug: high */
}
} // namespace office
