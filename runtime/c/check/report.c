/* Tells the user of an error, and ends the process with its code. */
#include "check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void __ucsan_print(const char *format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (length > 0 && write(STDERR_FILENO, line, least(length, sizeof line - 1)) < 0) return;
}

static const char *variable(site_t site) {
    return site ? (const char *)site + ((const struct ucsan_site *)site)->variable : "";
}

void __ucsan_print_site(const char *event, site_t address) {
    if (!address) return;
    const struct ucsan_site *site = (const struct ucsan_site *)address;
    const char *file = (const char *)site + site->file, *function = (const char *)site + site->function;
    char position[32] = "";
    if (site->column)
        snprintf(position, sizeof position, ":%u:%u", site->line, site->column);
    else if (site->line)
        snprintf(position, sizeof position, ":%u", site->line);
    __ucsan_print("  %s %s%s%s%s\n", event, file, position, *function ? " in " : "", function);
}

static void print_object(const struct ucsan_fault *fault) {
    static const char *const kinds[] = {[HEAP] = "heap block", [STACK] = "local", [GLOBAL] = "global", [REGION] = "region"};
    static const char *const beginnings[] = {[HEAP] = "allocated at", [STACK] = "declared at", [GLOBAL] = "defined in", [REGION] = "mapped at"};
    static const char *const endings[] = {[HEAP] = "freed at", [STACK] = "out of scope since", [REGION] = "unmapped at"};
    const char *name = variable(fault->created);
    __ucsan_print("  the address is at offset %" PRId64 " of the %" PRIu64 "-byte %s%s%s%s\n", fault->offset,
                  fault->size, kinds[fault->storage], *name ? " `" : "", name, *name ? "`" : "");
    if (fault->field_size && fault->offset >= 0 && fault->offset + fault->length <= fault->size)
        __ucsan_print("  the pointer belongs to the %" PRIu64 "-byte array field at offset %" PRId64
                      " (if it may leave that, compile with --no-field-bounds)\n",
                      fault->field_size, fault->field_offset);
    __ucsan_print_site(beginnings[fault->storage], fault->created);
    __ucsan_print_site(endings[fault->storage], fault->ended);
}

_Noreturn void __ucsan_report(uint8_t code, const char *kind, size_t kind_length, site_t site,
                              const struct ucsan_fault *fault) {
    static int reporting;
    /* The first thread to fail ends the process. */
    while (__atomic_exchange_n(&reporting, 1, __ATOMIC_ACQUIRE)) pause();
    /* The hook that failed may hold it, and printing allocates. */
    __ucsan_hold_lock(0);
    if (ftrylockfile(stdout) == 0) fflush_unlocked(stdout);

    __ucsan_print("ucsan: %.*s", (int)kind_length, kind);
    if (fault->access == FREE)
        __ucsan_print(": free of %#" PRIx64, fault->address);
    else if (fault->access && !fault->length)
        __ucsan_print(": call of 0x%" PRIx64, fault->address);
    else if (fault->access)
        __ucsan_print(": %s of %" PRIu64 " byte%s at 0x%" PRIx64, fault->access == READ ? "read" : "write",
                      fault->length, fault->length == 1 ? "" : "s", fault->address);
    __ucsan_print("\n");
    __ucsan_print_site("at", site);
    if ((fault->storage >= HEAP && fault->storage <= GLOBAL) || fault->storage == REGION) print_object(fault);
    __ucsan_print_stack();
    _exit(code);
}
