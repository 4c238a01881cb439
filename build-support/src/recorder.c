// Loaded into every process of a build. A compiler or an archiver leaves its folder and its command
// line in a file, as words that end with a zero byte. The build is otherwise as it would have been.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The name may have a target before it and a version after it, as x86_64-linux-gnu-gcc-12 has.
static int is_tool(const char *name) {
    static const char *const tools[] = {"cc", "gcc", "clang", "c++", "g++", "clang++", "ar"};
    size_t end = strlen(name);
    while (end && strchr("0123456789.-", name[end - 1])) end--;
    size_t start = end;
    while (start && name[start - 1] != '-') start--;
    for (size_t i = 0; i < sizeof tools / sizeof *tools; i++)
        if (strlen(tools[i]) == end - start && !memcmp(tools[i], name + start, end - start)) return 1;
    return 0;
}

// The record is named by a hash of its text, so a command that runs again replaces its own.
static void write_record(const char *folder) {
    char here[PATH_MAX], draft[PATH_MAX + 32], name[PATH_MAX + 32];
    if (!getcwd(here, sizeof here)) return;
    mkdir(folder, 0777);
    snprintf(draft, sizeof draft, "%s/.%d", folder, (int)getpid());
    FILE *words = fopen("/proc/self/cmdline", "r");
    if (!words) return;
    FILE *record = fopen(draft, "w");
    if (record) {
        uint64_t hash = 0xcbf29ce484222325;
        size_t length = strlen(here) + 1;
        for (size_t at = 0;; at++) {
            int byte = at < length ? (unsigned char)here[at] : getc(words);
            if (byte == EOF) break;
            putc(byte, record);
            hash = (hash ^ (uint64_t)byte) * 0x100000001b3;
        }
        snprintf(name, sizeof name, "%s/%016llx", folder, (unsigned long long)hash);
        if (!fclose(record)) rename(draft, name);
    }
    fclose(words);
}

__attribute__((constructor)) static void start(void) {
    if (!is_tool(program_invocation_short_name)) return;
    int saved = errno;
    const char *named = getenv("UCSAN_RECORDS"), *of_script = getenv("OUT_DIR");
    char folder[PATH_MAX];
    if (named) {
        write_record(named);
    } else if (of_script) {
        snprintf(folder, sizeof folder, "%s/../ucsan-commands", of_script);
        write_record(folder);
    }
    errno = saved;
}
