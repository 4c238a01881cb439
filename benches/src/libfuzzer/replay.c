/* Runs a libFuzzer harness on each file of a folder, each in a process of its own. A process adds
   its counts to the profile when it exits, so a file that crashes or hangs loses only its own. */
#include <dirent.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

enum { MOST_SECONDS = 10 };
static const struct rlimit MOST_MEMORY = {4ul << 30, 4ul << 30}, NO_CORE = {0, 0};

static _Noreturn void replay(const char *name, size_t size) {
    FILE *file = fopen(name, "rb");
    uint8_t *data = malloc(size);
    if (!file || !data || fread(data, 1, size, file) != size) _exit(1);
    alarm(MOST_SECONDS);
    LLVMFuzzerTestOneInput(data, size);
    /* A signal while the profile is being written would damage it. */
    alarm(0);
    exit(0);
}

int main(int argc, char **argv) {
    if (argc != 2) errx(2, "usage: replay FOLDER");
    DIR *folder;
    if (chdir(argv[1]) != 0 || !(folder = opendir("."))) err(2, "cannot read %s", argv[1]);
    setrlimit(RLIMIT_AS, &MOST_MEMORY);
    setrlimit(RLIMIT_CORE, &NO_CORE);
    if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);

    unsigned files = 0, failed = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat about;
        if (entry->d_name[0] == '.' || stat(entry->d_name, &about) != 0 || !S_ISREG(about.st_mode)) continue;
        pid_t child = fork();
        if (child == 0) replay(entry->d_name, about.st_size);
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0) err(2, "cannot replay %s", entry->d_name);
        files++;
        failed += status != 0;
    }
    printf("replayed files: %u\nfailed files: %u\n", files, failed);
}
