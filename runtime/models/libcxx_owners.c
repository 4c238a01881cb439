/* libc++'s shared owners and `call_once`. */
void MODEL(_ZNSt3__111__call_onceERVmPvPFvS2_E)(unsigned long *flag, void *context, void (*call)(void *)) {
    if (__model_sample(*flag) == ~0ul) return;
    call(context);
    *flag = ~0ul;
}

/* Each count is one less than the number of owners. */
struct owners {
    void (*const *methods)(struct owners *);
    long shared, weak;
};

enum { ON_NO_OWNER = 4 };

void MODEL(_ZNSt3__119__shared_weak_count14__release_weakEv)(struct owners *owners) {
    if (owners->weak-- == 0) owners->methods[ON_NO_OWNER](owners);
}

struct owners *MODEL(_ZNSt3__119__shared_weak_count4lockEv)(struct owners *owners) {
    if (owners->shared == -1) return NULL;
    owners->shared++;
    return owners;
}
