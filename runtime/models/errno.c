/* `errno`, and the texts of errors and signals. */
static int error_number;

int *MODEL(__errno_location)(void) { return &error_number; }

char *MODEL(strerror)(UNUSED int number) { return "Unknown error"; }
char *MODEL(strsignal)(UNUSED int number) { return "Unknown signal"; }
