// planted_context_class.cpp, corrected.
// RUN: --entry start
struct Counted {
    virtual int uses() { return 0; }
};
struct Reader : virtual Counted {
    Reader() { uses(); }
    virtual int get() { return 1; }
    int position = 0;
};
struct Writer : virtual Counted {
    Writer() { static_cast<Counted *>(this)->uses(); }
    virtual int put() { return 2; }
    int room = 0;
};
struct Pipe : Reader, Writer {};

static int flush(void *context) {
    return static_cast<Writer *>(context)->put();
}

int start(int is_full) {
    Pipe pipe;
    Reader &reader = pipe;
    return is_full ? flush(static_cast<Writer *>(&pipe)) : reader.get() + reader.uses();
}
