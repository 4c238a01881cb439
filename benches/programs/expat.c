// Parses an XML document that has an element for each word of the text.
#include "expat.h"
#include "text.h"

static void XMLCALL start(void *count, const XML_Char *name, const XML_Char **attributes) { ++*(long *)count; }

int main(int argc, char **argv) {
    struct text xml = mark_up(read_text(argv + 1), "<text><line>", "</line>\n<line>", "<%.*s word='%.*s'/> ", "</line></text>");
    for (int round = 0; round < 50; round++) {
        long elements = 0;
        XML_Parser parser = XML_ParserCreateNS(NULL, '!');
        XML_SetHashSalt(parser, 1);
        XML_SetUserData(parser, &elements);
        XML_SetStartElementHandler(parser, start);
        assert(XML_Parse(parser, xml.bytes, xml.size, XML_TRUE) == XML_STATUS_OK);
        XML_ParserFree(parser);
        printf("%ld\n", elements);
    }
}
