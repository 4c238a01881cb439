// A size that is stated is no guess, so a fault past it is high.
// RUN: --entry mark --buffer line:80 --min-confidence high

void mark(char *line, unsigned column) {
    if (column <= 80) line[column] = '|'; // FINDING: 152
}
