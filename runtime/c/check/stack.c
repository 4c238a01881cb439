/* Prints the calls in progress, with the source lines that `addr2line` finds for them. */
#include "check.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FRAMES = 32 };

/* Addresses in one executable or library. */
struct batch {
    char file[4096], addresses[FRAMES][24];
    int count;
};

/* Starts `addr2line` and returns what it prints, or null. */
static FILE *look_up(struct batch *batch, pid_t *child) {
    char *words[FRAMES + 4] = {"addr2line", "-Cfie", batch->file};
    for (int i = 0; i < batch->count; i++) words[3 + i] = batch->addresses[i];
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int failed = posix_spawnp(child, words[0], &actions, NULL, words, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!failed) return fdopen(ends[0], "r");
    close(ends[0]);
    return NULL;
}

static void print_frame(int *printed, const char *function, const char *place) {
    if (*printed == 0) __ucsan_print("  stack:\n");
    __ucsan_print("    %d: %s at %s\n", (*printed)++, function, place);
}

static void print_batch(struct batch *batch, int *printed) {
    pid_t child;
    FILE *answers = look_up(batch, &child);
    if (!answers) {
        for (int i = 0; i < batch->count; i++) print_frame(printed, batch->file, batch->addresses[i]);
        return;
    }
    char function[1024], place[1024];
    while (fscanf(answers, " %1023[^\n]%*[^\n]", function) == 1 && fscanf(answers, " %1023[^\n]%*[^\n]", place) == 1) {
        char *remark = strstr(place, " (discriminator");
        if (remark) *remark = 0;
        /* The runtime's own frames have no lines. */
        if (!strchr(place, '?')) print_frame(printed, function, place);
    }
    fclose(answers);
    waitpid(child, NULL, 0);
}

void __ucsan_print_stack(void) {
    static struct batch batch;
    void *frames[FRAMES];
    int count = backtrace(frames, FRAMES), printed = 0;
    struct link_map *current = NULL;
    for (int i = 0; i <= count; i++) {
        Dl_info info;
        struct link_map *map = NULL;
        if (i < count && !dladdr1(frames[i], &info, (void **)&map, RTLD_DL_LINKMAP)) continue;
        if (map != current && batch.count) {
            print_batch(&batch, &printed);
            batch.count = 0;
        }
        current = map;
        /* Reading the C library's debug information takes long, and shows nothing of the program. */
        if (!map || strstr(map->l_name, "/libc.so")) continue;
        if (*map->l_name)
            snprintf(batch.file, sizeof batch.file, "%s", map->l_name);
        else
            snprintf(batch.file, sizeof batch.file, "/proc/%d/exe", getpid());
        snprintf(batch.addresses[batch.count++], sizeof *batch.addresses, "%#lx", (uintptr_t)frames[i] - map->l_addr - 1);
    }
}
