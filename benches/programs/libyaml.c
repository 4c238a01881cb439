// Loads a YAML document that has a mapping for each line of the text.
#include "text.h"
#include "yaml.h"

int main(int argc, char **argv) {
    struct text yaml = mark_up(read_text(argv + 1), "-\n", "-\n", "  %.*s: \"%.*s\"\n", "");
    for (int round = 0; round < 15; round++) {
        yaml_parser_t parser;
        yaml_document_t document;
        assert(yaml_parser_initialize(&parser));
        yaml_parser_set_input_string(&parser, (unsigned char *)yaml.bytes, yaml.size);
        assert(yaml_parser_load(&parser, &document));
        printf("%td\n", document.nodes.top - document.nodes.start);
        yaml_document_delete(&document);
        yaml_parser_delete(&parser);
    }
}
