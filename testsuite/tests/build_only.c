// With no expectation the program only has to build, although what it declares exists nowhere.

extern struct settings { int level; } settings;
void log_message(const char *format, ...);

void start(void) {
    log_message("level %d", settings.level);
}
