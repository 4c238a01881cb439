liblines.a: lines.o
	$(AR) rcs $@ $^

lines.o: lines.h

install: liblines.a
	install -D -m 644 -t $(DESTDIR)/usr/local/lib liblines.a
	install -D -m 644 -t $(DESTDIR)/usr/local/include lines.h
