/* The hash tables of both C++ libraries. All strings hash alike, which turns a look-up into
   comparisons that the solver can follow. A program that takes hashes itself gets the real ones. */
size_t MODEL(_ZSt11_Hash_bytesPKvmm)(const void *bytes, size_t size) { return __model_check(bytes, size), 0; }
size_t MODEL(_ZNSt3__113__hash_memoryEPKvm)(const void *bytes, size_t size) { return __model_check(bytes, size), 0; }

/* For such a program if the library that is linked is older than its headers, and has no such function. */
size_t MODEL(__missing_hash_bytes)(const unsigned char *bytes, size_t size) {
    size_t hash = 0xcbf29ce484222325;
    __model_check(bytes, size);
    __model_imprecise();
    for (size_t i = 0, end = __model_sample(size); i < end; i++) hash = (hash ^ __model_sample(bytes[i])) * 0x100000001b3;
    return hash;
}

/* Each bucket that an input key may fall in is a path, so tables stay as small as they may. */
size_t MODEL(_ZNSt3__112__next_primeEm)(size_t least) {
    size_t candidate = __model_concretise_once(least);
    if (candidate < 2) return candidate * 2;
    for (size_t factor = 2; factor * factor <= candidate; factor++)
        if (candidate % factor == 0) candidate++, factor = 1;
    return candidate;
}

struct policy {
    float load;
    size_t next_resize;
};

struct growth {
    _Bool needed;
    size_t buckets;
};

size_t MODEL(_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm)(struct policy *policy, size_t least) {
    if (!least) return 1;
    size_t buckets = MODEL(_ZNSt3__112__next_primeEm)(least);
    policy->next_resize = buckets * (double)policy->load;
    return buckets;
}

struct growth MODEL(_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm)(struct policy *policy, size_t buckets,
                                                                               size_t elements, size_t added) {
    if (elements + added <= policy->next_resize) return (struct growth){0, 0};
    size_t least = (elements + added) / (double)policy->load + 1;
    if (least < 2 * buckets) least = 2 * buckets;
    return (struct growth){1, MODEL(_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm)(policy, least)};
}
