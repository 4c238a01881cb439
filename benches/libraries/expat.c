// Parses an XML document with namespaces, and reads all that the handlers are given.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "expat.h"

static volatile size_t sink;

static void XMLCALL start(void *user, const XML_Char *name, const XML_Char **attributes) {
    sink += strlen(name);
    for (; *attributes; attributes++)
        sink += strlen(*attributes);
}

static void XMLCALL end(void *user, const XML_Char *name) { sink += strlen(name); }

static void XMLCALL text(void *user, const XML_Char *characters, int length) {
    for (int i = 0; i < length; i++)
        sink += characters[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    XML_Parser parser = XML_ParserCreateNS(NULL, '!');
    if (!parser)
        return 0;
    // The default salt comes from the clock, and a run must be repeatable.
    XML_SetHashSalt(parser, 0x41414141);
    XML_SetElementHandler(parser, start, end);
    XML_SetCharacterDataHandler(parser, text);
    XML_Parse(parser, (const char *)data, (int)size, XML_TRUE);
    XML_ParserFree(parser);
    return 0;
}
