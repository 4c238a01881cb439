// Files, descriptors and standard input give input, and a closed FILE is dead.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 208 151,1 152,1
// ENV: run_defaults
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void goals(int which, FILE *given) {
    char text[16], *line = NULL;
    size_t size = 0;
    int number;
    struct stat status;
    FILE *file = fopen("/no/such/file", "rb");
    if (!file) return;
    switch (which) {
    case 0: if (fread(text, 4, 2, file) == 2 && !memcmp(text, "\x7f" "ELF", 4)) exit(200); break;
    case 1: if (read(open("x", O_RDONLY), text, 8) == 8 && text[7] == 'z') exit(201); break;
    case 2: if (getchar() == 'a' && getc(stdin) == 'b' && fgetc(stdin) == EOF && feof(stdin)) exit(202); break;
    case 3: if (fgets(text, sizeof text, given) && !strcmp(text, "quit\n")) exit(203); break;
    case 4: if (scanf("%d %3s", &number, text) == 2 && number == 99 && !strcmp(text, "up")) exit(204); break;
    case 5: if (getline(&line, &size, file) == 3 && line[1] == '#') exit(205); break;
    case 6:
        fseek(file, 0, SEEK_END);
        if (ftell(file) != 5) break;
        rewind(file);
        if (fread(text, 1, 8, file) != 5) exit(1);
        exit(206);
    case 7: if (!fstat(fileno(file), &status) && status.st_size == 1000) exit(207); break;
    case 8: if (ungetc(getc(file), file) == 'u' && getc(file) == 'u') exit(208); break;
    case 9: if (fgets(text, sizeof text, file) && text[0] == '\n' && text[1]) exit(2); break;
    case 10: fclose(file); fputs("late", file); break;
    case 11: read(0, text, 17); break;
    }
}
